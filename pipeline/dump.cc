#include "supervisor/live/dump.h"
#include "pipeline/commands.h"

#include <stdexcept>

#include "analyzer/recordings/job_reader.h"
#include "analyzer/recordings/live/snapshots_reader.h"
#include "analyzer/reports/dump_document.h"
#include "analyzer/verdict/judge.h"
#include "pipeline/analysis.h"
#include "pipeline/output.h"
#include "supervisor/crash/name_stacks.h"

namespace cutriage::pipeline {
namespace {

// Naming the call sites of one process can take seconds.
constexpr std::size_t most_named_processes = 16;

analyzer::Evidence evidence_of(const supervisor::Dump& dump) {
  analyzer::Evidence evidence{.failed = false};
  std::size_t named = 0;
  const auto name_stacks = [&](const recording::Process& process) {
    return named++ < most_named_processes ? supervisor::name_stacks_for_report(process)
                                          : recording::ProcessStacks();
  };
  for (const std::string& file : dump.process_files) {
    try {
      analyzer::read_process_file(file, name_stacks, evidence);
    } catch (const std::runtime_error& error) {
      evidence.notes.push_back(std::string("Left out: ") + error.what() + ".");
    }
  }
  analyzer::add_snapshots(dump.snapshots, analyzer::LiveStacks::dump, "", evidence);
  return evidence;
}

}  // namespace

int dump(pid_t pid, bool may_stop, const ReportOptions& options) {
  const analyzer::RuleBook book = load_rules(options);
  analyzer::Judge judge(book);
  analyzer::Report report = judge.report(evidence_of(supervisor::dump_process(pid, may_stop)));
  write_output(options.output, options.output.format == "json"
                                   ? render(std::move(report), options.output)
                                   : render(analyzer::dump_document(report, pid), options.output));
  return 0;
}

}  // namespace cutriage::pipeline
