#include "pipeline/analysis.h"

#include "analyzer/inputs/inputs.h"
#include "analyzer/model/facts.h"
#include "analyzer/test_runs/failed_tests.h"
#include "lib/recording/format/job_files.h"
#include "lib/text/quantities.h"
#include "pipeline/progress_line.h"
#include "supervisor/crash/name_stacks.h"

namespace cutriage::pipeline {

analyzer::InputOptions input_options(const ReportOptions& options) {
  analyzer::InputOptions input{
      .name_stacks = [deadline = options.naming_deadline](const recording::Process& process) {
        return supervisor::name_stacks_for_report(process, deadline);
      }};
  if (!options.max_unpacked.empty()) {
    const double limit = parse_size(options.max_unpacked).value_or(0);
    if (!(limit >= 1 && limit < 0x1p63)) {
      throw std::invalid_argument("--max-unpacked needs a size such as 200GiB, not '" +
                                  options.max_unpacked + "'");
    }
    input.most_unpacked = static_cast<std::uint64_t>(limit);
  }
  return input;
}

analyzer::RuleBook load_rules(const ReportOptions& options) {
  return analyzer::parse_rule_book(analyzer::find_rule_files(options.rule_folders));
}

void try_rules(const ReportOptions& options) {
  const analyzer::RuleBook book = load_rules(options);
  const analyzer::LogFormats formats(book);
  const analyzer::Judge judge(book);
}

analyzer::Report diagnose(
    const std::vector<std::string>& paths, const ReportOptions& options,
    const std::function<void(const analyzer::Evidence&)>& inspect,
    const std::function<void(analyzer::Evidence&, analyzer::LogFormats&)>& add) {
  // Mistakes in facts and rules show before a long read.
  analyzer::Fields facts = analyzer::parse_facts(options.facts);
  const analyzer::RuleBook book = load_rules(options);
  analyzer::LogFormats formats(book);
  analyzer::Judge judge(book, options.explains);

  analyzer::Evidence evidence = [&] {
    ProgressLine progress;
    analyzer::InputOptions input = input_options(options);
    input.on_progress = std::ref(progress);
    return analyzer::read_inputs(paths, formats, input);
  }();
  evidence.facts = std::move(facts);
  if (add) add(evidence, formats);
  if (inspect) inspect(evidence);
  analyzer::Report report = analyzer::report_with_tests(judge, std::move(evidence));
  const auto page = std::filesystem::path(report.folder) / recording::html_report_name;
  if (std::error_code unknown; !report.folder.empty() && std::filesystem::exists(page, unknown))
    report.details = page;
  return report;
}

}  // namespace cutriage::pipeline
