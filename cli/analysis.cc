#include "cli/analysis.h"

#include <fcntl.h>
#include <unistd.h>

#include "analyzer/inputs/inputs.h"
#include "analyzer/model/facts.h"
#include "analyzer/test_runs/failed_tests.h"
#include "cli/progress_line.h"
#include "lib/os/files.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/store/run_folder.h"
#include "lib/text/quantities.h"
#include "supervisor/crash/name_stacks.h"

namespace cutriage::cli {

analyzer::InputOptions input_options(const Options& options) {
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

namespace {

analyzer::Evidence read_inputs(const std::vector<std::string>& paths, analyzer::LogFormats& formats,
                               const Options& options) {
  ProgressLine progress;
  analyzer::InputOptions input = input_options(options);
  input.on_progress = std::ref(progress);
  return analyzer::read_inputs(paths, formats, input);
}

}  // namespace

analyzer::RuleBook load_rules(const Options& options) {
  return analyzer::parse_rule_book(analyzer::find_rule_files(options.rule_folders));
}

void try_rules(const Options& options) {
  const analyzer::RuleBook book = load_rules(options);
  const analyzer::LogFormats formats(book);
  const analyzer::Judge judge(book);
}

analyzer::Report diagnose(
    const std::vector<std::string>& paths, const Options& options,
    const std::function<void(const analyzer::Evidence&)>& look,
    const std::function<void(analyzer::Evidence&, analyzer::LogFormats&)>& add) {
  // Mistakes in facts and rules show before a long read.
  analyzer::Fields facts = analyzer::parse_facts(options.facts);
  const analyzer::RuleBook book = load_rules(options);
  analyzer::LogFormats formats(book);
  analyzer::Judge judge(book);

  analyzer::Evidence evidence = read_inputs(paths, formats, options);
  evidence.facts = std::move(facts);
  if (add) add(evidence, formats);
  if (look) look(evidence);
  analyzer::Report report = analyzer::report_with_tests(judge, std::move(evidence));
  const auto page = std::filesystem::path(report.folder) / recording::html_report_name;
  if (std::error_code unknown; !report.folder.empty() && std::filesystem::exists(page, unknown))
    report.details = page;
  return report;
}

void refuse_to_overwrite_inputs(const Options& options) {
  for (const std::string& path : options.paths) {
    std::error_code missing;
    if (std::filesystem::is_regular_file(path, missing) &&
        std::filesystem::equivalent(path, options.output.file, missing)) {
      throw std::invalid_argument("the report would overwrite its input, " + path);
    }
  }
}

void write_output(const Output& output, std::string_view text) {
  if (output.file.empty() || output.file == "-") {
    if (!os::write_all(STDOUT_FILENO, text)) os::throw_errno("write to standard output");
    return;
  }
  const os::Descriptor file(
      open(output.file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file || !os::write_all(file.get(), text)) os::throw_errno("write " + output.file);
}

}  // namespace cutriage::cli
