#include <fmt/format.h>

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

}  // namespace

std::string render_github(const Triage& triage, const std::filesystem::path& checkout) {
  std::string text;
  for (const Group& group : triage.groups) text += annotation(group, checkout);
  for (const std::string& error : triage.errors)
    text += "::error title=cutriage::" + message(error) + "\n";
  if (!triage.no_longer_seen.empty()) {
    text += "::notice title=No longer seen::";
    for (const KnownFailure& gone : triage.no_longer_seen)
      text += message(gone.signature + " " + remark_of(gone)) + "%0A";
    text += "\n";
  }
  return text;
}

}  // namespace cutriage::analyzer
