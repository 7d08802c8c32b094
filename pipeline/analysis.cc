#include "pipeline/analysis.h"

#include <memory>

#include "analyzer/inputs/inputs.h"
#include "analyzer/model/facts.h"
#include "analyzer/test_runs/failed_tests.h"
#include "lib/recording/format/job_files.h"
#include "lib/text/quantities.h"
#include "pipeline/progress_line.h"
#include "supervisor/crash/name_stacks.h"

namespace cutriage::pipeline {
namespace {

struct LoadedRules {
  explicit LoadedRules(const ReportOptions& options)
      : book(load_rules(options)), formats(book), judge(book, options.explains) {}
  analyzer::RuleBook book;
  analyzer::LogFormats formats;
  analyzer::Judge judge;
};

const LoadedRules* volatile left_to_exit = nullptr;  // so that it is no leak to a sanitizer

}  // namespace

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

analyzer::RuleBook load_rules(const ReportOptions& options, analyzer::BuiltInExamples examples) {
  return analyzer::parse_rule_book(analyzer::find_rule_files(options.rule_folders), examples);
}

void try_rules(const ReportOptions& options) { const LoadedRules rules(options); }

analyzer::Report diagnose(
    const std::vector<std::string>& paths, const ReportOptions& options,
    const std::function<void(const analyzer::Evidence&)>& inspect,
    const std::function<void(analyzer::Evidence&, analyzer::LogFormats&)>& add) {
  // Mistakes in facts and rules show before a long read.
  analyzer::Fields facts = analyzer::parse_facts(options.facts);
  auto rules = std::make_unique<LoadedRules>(options);
  analyzer::LogFormats& formats = rules->formats;

  analyzer::Evidence evidence = [&] {
    ProgressLine progress;
    analyzer::InputOptions input = input_options(options);
    input.on_progress = std::ref(progress);
    return analyzer::read_inputs(paths, formats, input);
  }();
  evidence.facts = std::move(facts);
  if (add) add(evidence, formats);
  if (inspect) inspect(evidence);
  analyzer::Report report = analyzer::report_with_tests(rules->judge, std::move(evidence));
  const auto page = std::filesystem::path(report.folder) / recording::html_report_name;
  if (std::error_code unknown; !report.folder.empty() && std::filesystem::exists(page, unknown))
    report.details = page;
  // To free the rules takes a tenth as long as to analyze a short log.
  if (options.exits_afterwards) left_to_exit = rules.release();
  return report;
}

}  // namespace cutriage::pipeline
