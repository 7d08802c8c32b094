// The sections as Markdown that fits a comment on GitHub.

#include <fmt/format.h>

#include "analyzer/reports/reports.h"
#include "analyzer/reports/sections/sections.h"
#include "lib/text/escaping.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t largest_report = 60'000;  // GitHub takes 65,536 characters in a comment

std::string markdown_verdict(const Report& report) {
  std::string text = markdown_of({Heading{verdict_sentence(report), 0}});
  if (report.diagnoses.empty()) return text;
  const Diagnosis& best = report.diagnoses.front();
  text += fmt::format("\n{}, **{}**. {}\n", markdown_code(best.cause), name_of(best.confidence),
                      meaning_of(best.confidence));
  const std::string facts = markdown_of({verdict_properties(report)});
  return facts.empty() ? text : text + "\n" + facts;
}

// A block that is too large is left out whole.
void add_blocks(const Section& section, const Parts& parts, Lines& blocks) {
  const std::string body = markdown_of(parts);
  if (body.empty()) return;
  const auto* code = std::get_if<Code>(&parts.front());
  if (section.region != Region::appendix) {
    blocks.push_back(markdown_of({Heading{std::string(section.title)}}) + "\n" + body);
  } else if (code != nullptr && !code->title.empty()) {
    for (const Part& part : parts) blocks.push_back(markdown_of({part}));  // each has its own fold
  } else {
    blocks.push_back(
        fmt::format("<details><summary>{}</summary>\n\n{}\n</details>\n", section.title, body));
  }
}

}  // namespace

std::string render_markdown(const Report& report) {
  Lines blocks{markdown_verdict(report)};
  for (const Section& section : page_sections(report))
    add_blocks(section, parts_of(section, report), blocks);
  std::string text;
  bool is_cut = false;
  for (const std::string& each : blocks) {
    const bool fits = text.size() + each.size() < largest_report;
    is_cut = is_cut || !fits;
    if (fits && !each.empty()) text.append(text.empty() ? "" : "\n").append(each);
  }
  return is_cut ? text + "\nParts are left out for their size; `--format json` has them.\n" : text;
}

}  // namespace cutriage::analyzer
