#include <algorithm>
#include <stdexcept>

#include "cli/commands.h"
#include "pipeline/commands.h"

namespace cutriage::cli {
namespace {

pipeline::Output parse_also(const std::string& word) {
  const std::size_t equals = word.find('=');
  const std::string format = word.substr(0, equals);
  if (equals == word.npos || equals + 1 == word.size() ||
      std::ranges::count(all_formats, format) == 0)
    throw std::invalid_argument("--also needs FORM=FILE, such as junit=report.xml, not '" + word +
                                "'");
  return {format, word.substr(equals + 1)};
}

}  // namespace

Command triage_command() {
  static pipeline::TriageRequest request;
  static Words also;
  const std::vector<Option> own{
      {"--known", "FILE", &request.known_file, "A YAML list of known failures"},
      {"--update-known", "", &request.update_known, "Add the new failures to that file",
       Option::Checks{.needs = "--known"}},
      {"--also", "FORM=FILE", &also, "Write another form of the report too"},
      {"--threads", "N", &request.threads, "How many to use; one a core unless given",
       Option::Checks{.most = 1024}},
      max_unpacked_option(request.report),
      {"PATH", "", &request.paths, "Run folders, logs, JUnit XML, and folders or archives of them",
       required}};
  const auto triage = [] {
    for (const std::string& word : also) request.more_outputs.push_back(parse_also(word));
    return pipeline::triage(request);
  };
  return {.name = "triage",
          .description = "Sort the failures of many jobs into distinct problems",
          .remark =
              "Exits with 1 if a failure is not in the file of known ones, and else with 2 "
              "if a job could not be read.",
          .examples = R"(
  cutriage triage runs logs ci-logs.zip junit.xml
  cutriage triage --known known-failures.yaml --update-known runs
  cutriage triage --known known-failures.yaml --also junit=triage.xml runs)",
          .options = report_options(request.report, all_formats, own),
          .action = triage};
}

}  // namespace cutriage::cli
