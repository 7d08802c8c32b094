#include "cli/analysis.h"

#include <fcntl.h>
#include <unistd.h>

#include "analyzer/diagnosis/judge.h"
#include "analyzer/evidence/facts.h"
#include "analyzer/readers/inputs.h"
#include "recording/files.h"
#include "supervisor/name_stacks.h"

namespace cutriage::cli {

analyzer::RuleBook load_rules(const Options& options) {
  return analyzer::parse_rule_book(analyzer::find_rule_files(options.rule_folders));
}

analyzer::Report diagnose(const std::vector<std::string>& paths, const Options& options) {
  // Mistakes in facts and rules show before a long read.
  analyzer::Fields facts = analyzer::parse_facts(options.facts);
  const analyzer::RuleBook book = load_rules(options);
  analyzer::LogFormats formats(book);
  analyzer::Judge judge(book);

  analyzer::Evidence evidence = analyzer::read_inputs(
      paths, formats,
      [](const recording::Process& process) { return supervisor::name_stacks(process); });
  evidence.facts = std::move(facts);
  return judge.report(std::move(evidence));
}

void write_output(const Output& output, std::string_view text) {
  if (output.file.empty() || output.file == "-") {
    if (!recording::write_all(STDOUT_FILENO, text))
      recording::throw_errno("write to standard output");
    return;
  }
  const recording::Descriptor file(
      open(output.file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file || !recording::write_all(file.get(), text))
    recording::throw_errno("write " + output.file);
}

}  // namespace cutriage::cli
