#include <fmt/format.h>

#include <algorithm>

#include "analyzer/reports/ci/ci_reports.h"
#include "analyzer/reports/ci/group_text.h"
#include "lib/text/plain_text.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

// Printable text has no line break.
std::string escaped(std::string_view raw, std::string_view special) {
  std::string text;
  for (const char each : printable(raw))
    text +=
        contains(special, {&each, 1}) ? fmt::format("%{:02X}", int{each}) : std::string(1, each);
  return text;
}

std::string message(std::string_view text) { return escaped(text, "%"); }
std::string property(std::string_view text) { return escaped(text, "%:,"); }

std::string annotation(const Group& group, const std::filesystem::path& checkout) {
  const Diagnosis& example = group.example;
  std::string text = group.known ? "::warning " : "::error ";
  // GitHub does not show an annotation on a file that the repository lacks.
  const auto place = source_line_of(group, checkout);
  if (place && !place->function.empty() && !place->file.starts_with('/'))
    text += fmt::format("file={},line={},", property(place->file), place->line);
  const std::string subject = group.count > 1        ? " (" + counted(group.count, "time") + ")"
                              : example.test.empty() ? ""
                                                     : " in " + example.test;
  text += "title=" + property((group.known ? "Known " : "") + example.cause + subject) + "::";
  std::vector<std::string> lines = lines_of(group);
  for (std::string& line : lines) line = message(line);
  return text + join(lines, "%0A") + "\n";
}

// GitHub's runner makes annotations of a step's first ten errors and ten warnings, and only logs
// the rest. So the tenth of more says how many follow.
class Annotations {
 public:
  Annotations(const char* level, std::size_t count) : level_(level), count_(count) {}

  std::string add(const std::string& command) {
    constexpr std::size_t most_shown = 10;
    if (++added_ != most_shown || count_ == most_shown) return command;
    return fmt::format(
        "::{0} title=cutriage::{1} more {0}s are in this step's log. GitHub shows only ten "
        "here.\n{2}",
        level_, count_ - most_shown + 1, command);
  }

 private:
  const char* level_;
  std::size_t count_;
  std::size_t added_ = 0;
};

}  // namespace

std::string render_github(const Triage& triage, const std::filesystem::path& checkout) {
  std::string text;
  const auto known_count = static_cast<std::size_t>(std::ranges::count_if(
      triage.groups, [](const Group& group) { return group.known.has_value(); }));
  Annotations warnings("warning", known_count);
  Annotations errors("error", triage.groups.size() - known_count + triage.errors.size());
  for (const Group& group : triage.groups)
    text += (group.known ? warnings : errors).add(annotation(group, checkout));
  for (const std::string& error : triage.errors)
    text += errors.add("::error title=cutriage::" + message(error) + "\n");
  if (!triage.no_longer_seen.empty()) {
    text += "::notice title=No longer seen::";
    for (const KnownFailure& gone : triage.no_longer_seen)
      text += message(gone.signature + " " + remark_of(gone)) + "%0A";
    text += "\n";
  }
  return text;
}

}  // namespace cutriage::analyzer
