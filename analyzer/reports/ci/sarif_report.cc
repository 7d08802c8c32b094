// A triage as SARIF 2.1.0, within the subset that GitHub's code scanning reads. GitHub knows an
// alert by its rule, its file and primaryLocationLineHash, and ignores `suppressions`.

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <fstream>

#include "analyzer/reports/ci/ci_reports.h"
#include "analyzer/reports/ci/group_text.h"
#include "analyzer/reports/json/json_values.h"
#include "lib/os/files.h"
#include "lib/text/plain_text.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

// GitHub shows no result without a location, and a log's name changes from run to run.
constexpr const char* no_source_file = "no-source-file";

// In a message of SARIF, a brace starts a placeholder and [text](target) is a link.
std::string message_text(std::string_view printable_text) {
  const bool has_link = contains(printable_text, "](");
  std::string text;
  for (const char each : printable_text) {
    if (each == '{' || each == '}') text += each;
    if (has_link && (each == '[' || each == ']' || each == '\\')) text += '\\';
    text += each;
  }
  return text;
}

std::string uri_of(const std::string& path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char each : path) {
    const auto code = static_cast<unsigned char>(each);
    const bool is_plain = (code < 0x80 && std::isalnum(code) != 0) || contains("/-._~", {&each, 1});
    uri += is_plain ? std::string(1, each) : fmt::format("%{:02X}", code);
  }
  return uri;
}

// In code points; 0 if the file lacks that line.
std::ptrdiff_t length_of_line(const fs::path& file, int number) {
  std::ifstream text(file);
  std::string line;
  for (int i = 0; i < number; ++i) {
    if (!std::getline(text, line)) return 0;
  }
  return std::ranges::count_if(
      line, [](unsigned char byte) { return (byte & 0xC0U) != 0x80 && byte != '\r'; });
}

Json location_json(const SourceLine& place, std::ptrdiff_t length = 0) {
  Json location;
  Json& physical = location["physicalLocation"];
  physical["artifactLocation"]["uri"] = uri_of(place.file);
  if (!place.file.starts_with('/')) physical["artifactLocation"]["uriBaseId"] = "%SRCROOT%";
  const int line = std::max(place.line, 1);
  physical["region"] = {
      {"startLine", line}, {"startColumn", 1}, {"endLine", line}, {"endColumn", length + 1}};
  if (!place.function.empty()) {
    location["logicalLocations"].push_back(
        {{"name", printable(place.function)}, {"kind", "function"}});
  }
  return location;
}

// GitHub does not show a result whose path goes through a symbolic link.
std::string without_links(const std::string& file, const fs::path& checkout) {
  std::error_code unresolved;
  const fs::path real = fs::relative(checkout / file, checkout, unresolved);
  return real.empty() || *real.begin() == ".." ? file : real.string();
}

Json result_json(const Group& group, bool has_known_file, const fs::path& checkout) {
  std::vector<std::string> lines = lines_of(group);
  for (std::string& line : lines) line = message_text(line);
  Json result{
      {"ruleId", group.example.cause},
      {"level", "error"},
      {"message", {{"text", join(lines, "\n")}}},
      {"occurrenceCount", group.count},
      {"partialFingerprints",
       {{"primaryLocationLineHash", group.signature}, {"cutriageSignature/v1", group.signature}}},
      {"properties", {{"retry", group.retry}, {"confidence", name_of(group.example.confidence)}}}};
  if (has_known_file) result["baselineState"] = "new";
  std::optional<SourceLine> place = source_line_of(group, checkout);
  if (place && place->is_in_checkout) {
    place->file = without_links(place->file, checkout);
    result["locations"].push_back(
        location_json(*place, length_of_line(checkout / place->file, place->line)));
    return result;
  }
  result["locations"].push_back(location_json({.file = no_source_file}));
  if (place) result["relatedLocations"].push_back(location_json(*place));
  return result;
}

Json sarif_rule(const std::string& cause) {
  const std::string name = message_text(cause);
  const std::string meaning = fmt::format(
      "cutriage traced a failed job or test to the cause {}. The failures with one signature are "
      "one alert.",
      name);
  const std::string help = fmt::format(
      "cutriage rules show {} explains this cause. To accept the failure, add its signature to the "
      "file of known failures.",
      name);
  return {{"id", cause},
          {"shortDescription", {{"text", "A job failed: " + name}}},
          {"fullDescription", {{"text", meaning}}},
          {"help", {{"text", help}}},
          {"defaultConfiguration", {{"level", "error"}}}};
}

}  // namespace

std::string render_sarif(const Triage& triage, const std::filesystem::path& checkout,
                         const std::string& version) {
  std::vector<std::string> causes;
  Json rules = Json::array();
  Json results = Json::array();
  for (const Group& group : triage.groups) {
    if (group.known) continue;
    const std::string& cause = group.example.cause;
    const auto index = std::ranges::find(causes, cause) - causes.begin();
    if (index == std::ssize(causes)) {
      causes.push_back(cause);
      rules.push_back(sarif_rule(cause));
    }
    results.push_back(result_json(group, triage.has_known_file, checkout));
    results.back()["ruleIndex"] = index;
  }
  const Json problems = list(triage.errors, [](const std::string& error) {
    return Json{{"level", "error"}, {"message", {{"text", message_text(printable(error))}}}};
  });
  Json run;
  run["tool"]["driver"] = {{"name", "cutriage"}, {"version", version}, {"rules", rules}};
  run["invocations"].push_back(
      {{"executionSuccessful", triage.errors.empty()}, {"toolExecutionNotifications", problems}});
  run["columnKind"] = "unicodeCodePoints";
  run["results"] = results;
  return json_text({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                    {"version", "2.1.0"},
                    {"runs", Json::array({run})}});
}

}  // namespace cutriage::analyzer
