#include "analyzer/reports/colour.h"

#include <algorithm>

#include "analyzer/reports/document.h"
#include "lib/text/plain_text.h"

namespace cutriage::analyzer {
namespace {

constexpr std::string_view lead = "cutriage:";

std::string tinted(std::string_view text, Ink ink) { return inked(std::string(text), ink, true); }

std::string verdict_line(std::string_view line, bool failed) {
  const Ink mood = failed ? Ink::bad : Ink::good;
  const std::size_t start = line.starts_with(lead) ? lead.size() : 0;
  // Only the cause has two spaces before it.
  const std::size_t gap = line.rfind("  ");
  const bool has_cause = gap != line.npos && (start != 0 || gap >= lead.size());
  const std::size_t end = has_cause ? gap + 2 : line.size();
  return tinted(line.substr(0, start), mood) +
         tinted(line.substr(start, end - start), Ink::strong) + tinted(line.substr(end), mood);
}

}  // namespace

std::string in_colour(std::string_view report, bool failed) {
  std::string result;
  bool is_verdict = true;
  while (!report.empty()) {
    const std::string_view line = report.substr(0, report.find('\n'));
    report.remove_prefix(std::min(line.size() + 1, report.size()));
    const std::string_view label = line.substr(0, label_width);
    const bool has_label = label.size() == label_width && label.starts_with("  ") &&
                           label[2] != ' ' && label.ends_with(' ');
    is_verdict = is_verdict && !line.empty() && !has_label;
    if (is_verdict) {
      result += verdict_line(line, failed);
    } else if (has_label) {
      result += tinted(label, label.starts_with("  try ") ? Ink::good : Ink::label);
      result += line.substr(label_width);
    } else {
      result += line;
    }
    result += '\n';
  }
  return result;
}

}  // namespace cutriage::analyzer
