#include "supervisor/live/dump.h"

#include <charconv>
#include <stdexcept>

#include "analyzer/recordings/job_reader.h"
#include "analyzer/recordings/live/snapshots_reader.h"
#include "analyzer/reports/dump_document.h"
#include "analyzer/verdict/judge.h"
#include "cli/analysis.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "supervisor/crash/name_stacks.h"

namespace cutriage::cli {
namespace {

// Naming the call sites of one process can take seconds.
constexpr std::size_t most_named = 16;

pid_t parse_pid(const std::string& text) {
  pid_t pid = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, pid).ptr != end || pid <= 0) {
    throw std::invalid_argument("dump needs the number of a process, not '" + text + "'");
  }
  return pid;
}

analyzer::Evidence evidence_of(const supervisor::Dump& dump) {
  analyzer::Evidence evidence{.failed = false};
  std::size_t named = 0;
  const auto name_stacks = [&](const recording::Process& process) {
    return named++ < most_named ? supervisor::name_stacks_for_report(process)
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

int dump(const Options& options) {
  const pid_t pid = parse_pid(options.id);
  const analyzer::RuleBook book = load_rules(options);
  analyzer::Judge judge(book);
  analyzer::Report report =
      judge.report(evidence_of(supervisor::dump_process(pid, options.may_stop)));
  write_output(options.output, options.output.format == "json"
                                   ? render(std::move(report), options.output)
                                   : render(analyzer::dump_document(report, pid), options.output));
  return 0;
}

}  // namespace cutriage::cli
