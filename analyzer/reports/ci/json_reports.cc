// A triage as cutriage's own JSON, and as SARIF 2.1.0.

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "analyzer/reports/ci/ci_reports.h"
#include "analyzer/reports/ci/group_text.h"
#include "analyzer/reports/json/json_values.h"
#include "lib/text/plain_text.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

Json group_json(const Group& group) {
  const Diagnosis& example = group.example;
  return {{"signature", group.signature},
          {"cause", example.cause},
          {"count", group.count},
          {"known", group.known.has_value()},
          {"retry", group.retry},
          {"summary", example.summary},
          {"confidence", name_of(example.confidence)},
          {"note", group.known ? known(group.known->note) : Json()},
          {"link", group.known ? known(group.known->link) : Json()},
          {"example",
           {{"job", group.example_job},
            {"test", known(example.test)},
            {"evidence", list(example.evidence, quote_json)}}},
          {"fixes", example.fixes},
          {"jobs", group.jobs},
          {"tests", group.tests}};
}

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

Json location_json(const SourceLine& place) {
  Json location;
  Json& physical = location["physicalLocation"];
  physical["artifactLocation"]["uri"] = uri_of(place.file);
  if (!place.file.starts_with('/')) physical["artifactLocation"]["uriBaseId"] = "%SRCROOT%";
  physical["region"]["startLine"] = std::max(place.line, 1);
  if (!place.function.empty()) {
    location["logicalLocations"].push_back(
        {{"name", printable(place.function)}, {"kind", "function"}});
  }
  return location;
}

Json result_json(const Group& group, bool has_known_file, const std::filesystem::path& checkout) {
  std::vector<std::string> lines = lines_of(group);
  for (std::string& line : lines) line = message_text(line);
  Json result{
      {"ruleId", group.example.cause},
      {"level", group.known ? "note" : "error"},
      {"message", {{"text", join(lines, "\n")}}},
      {"occurrenceCount", group.count},
      {"partialFingerprints", {{"cutriageSignature/v1", group.signature}}},
      {"properties", {{"retry", group.retry}, {"confidence", name_of(group.example.confidence)}}}};
  if (const auto place = source_line_of(group, checkout))
    result["locations"].push_back(location_json(*place));
  if (has_known_file) {
    result["baselineState"] = group.known ? "unchanged" : "new";
    result["suppressions"] = Json::array();
  }
  if (group.known) {
    result["suppressions"].push_back(
        {{"kind", "external"}, {"justification", printable(remark_of(*group.known))}});
  }
  return result;
}

}  // namespace

std::string render_json(const Triage& triage) {
  const auto gone_json = [](const KnownFailure& entry) {
    return Json{{"signature", entry.signature},
                {"cause", known(entry.cause)},
                {"note", known(entry.note)},
                {"link", known(entry.link)}};
  };
  return json_text({{"schema", 1},
                    {"failed", !triage.groups.empty()},
                    {"complete", triage.errors.empty()},
                    {"retry", retry_can_help(triage)},
                    {"job_count", triage.jobs},
                    {"failed_job_count", triage.failed_jobs},
                    {"groups", list(triage.groups, group_json)},
                    {"no_longer_seen", list(triage.no_longer_seen, gone_json)},
                    {"errors", triage.errors},
                    {"notes", triage.notes}});
}

std::string render_sarif(const Triage& triage, const std::filesystem::path& checkout,
                         const std::string& version) {
  std::vector<std::string> causes;
  Json rules = Json::array();
  Json results = Json::array();
  for (const Group& group : triage.groups) {
    const std::string& cause = group.example.cause;
    const auto index = std::ranges::find(causes, cause) - causes.begin();
    if (index == std::ssize(causes)) {
      causes.push_back(cause);
      rules.push_back({{"id", cause},
                       {"shortDescription", {{"text", "A job failed: " + message_text(cause)}}},
                       {"help", {{"text", "cutriage rules show " + message_text(cause)}}}});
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
  run["results"] = results;
  return json_text({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                    {"version", "2.1.0"},
                    {"runs", Json::array({run})}});
}

}  // namespace cutriage::analyzer
