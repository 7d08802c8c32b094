#include <unistd.h>

#include "analyzer/diagnosis/judge.h"
#include "analyzer/readers/job_reader.h"
#include "cli/analysis.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "recording/run_folder.h"
#include "supervisor/name_stacks.h"
#include "supervisor/snapshot.h"
#include "supervisor/tracing/tasks.h"

namespace cutriage::cli {

int report_crash(const Options& options) {
  const std::string& path = options.paths.front();
  const bool has_file = path != "-";
  const std::string file = has_file ? path : "/dev/stdin";
  analyzer::RecordedProcess recorded{.process = recording::read_process(file),
                                     .source = has_file ? path : "recording"};
  // The injector starts this through a child of the crashing process.
  const pid_t pid = recorded.process.pid;
  if (supervisor::tracing::status_of(getppid(), getppid()).parent == pid) {
    const supervisor::Snapshot snapshot =
        supervisor::snapshot_of_crash(pid, file, recorded.process);
    recorded.stacks = supervisor::name_stacks(recorded.process, &snapshot);
  } else {
    recorded.stacks = supervisor::name_stacks(recorded.process);
  }

  analyzer::Evidence evidence;
  evidence.circumstances.started_ns = recorded.process.created_ns;
  if (has_file) {
    evidence.folder = std::filesystem::path(path).parent_path();
    try {
      recording::write_stacks(recording::stacks_path(path), recorded.stacks);
    } catch (const std::system_error& error) {
      evidence.notes.emplace_back(error.what());
    }
  }
  analyzer::add_process(std::move(recorded), evidence);
  const analyzer::RuleBook book = load_rules(options);
  announce_failure(analyzer::Judge(book).report(std::move(evidence)), {}, STDOUT_FILENO);
  return 0;
}

}  // namespace cutriage::cli
