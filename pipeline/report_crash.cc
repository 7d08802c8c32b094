#include <unistd.h>

#include "analyzer/recordings/job_reader.h"
#include "analyzer/verdict/judge.h"
#include "lib/os/tasks.h"
#include "lib/recording/store/run_folder.h"
#include "pipeline/analysis.h"
#include "pipeline/commands.h"
#include "pipeline/output.h"
#include "supervisor/crash/name_stacks.h"
#include "supervisor/crash/snapshot.h"
#include "supervisor/crash/store_stacks.h"

namespace cutriage::pipeline {
namespace {

// The thread that crashed first waits for this process in vfork, where it cannot be stopped.
supervisor::Snapshot snapshot_of_others(const std::string& file, recording::Process& process) {
  std::vector<pid_t> others = os::threads_of(process.pid);
  if (!process.crashes.empty()) std::erase(others, process.crashes.front().tid);
  if (others.empty()) return {};
  return snapshot_of_crash(supervisor::StoppedProcess(process.pid, others), file, process);
}

}  // namespace

int report_crash(const std::string& path, const ReportOptions& options) {
  const bool has_file = path != "-";
  const std::string file = has_file ? path : "/dev/stdin";
  analyzer::RecordedProcess recorded{.process = recording::read_process(file),
                                     .source = has_file ? path : "recording"};
  // The injector starts this through a child of the crashing process.
  const pid_t pid = recorded.process.pid;
  if (os::status_of(getppid(), getppid()).parent == pid) {
    const supervisor::Snapshot snapshot = snapshot_of_others(file, recorded.process);
    recorded.stacks = supervisor::name_stacks(recorded.process, &snapshot);
  } else {
    recorded.stacks = supervisor::name_stacks(recorded.process);
  }

  analyzer::Evidence evidence;
  evidence.metadata.started_ns = recorded.process.created_ns;
  if (has_file) {
    evidence.folder = std::filesystem::path(path).parent_path();
    try {
      supervisor::store_stacks_of(recorded.process, path, recorded.stacks);
    } catch (const std::system_error& error) {
      evidence.notes.emplace_back(error.what());
    }
  }
  analyzer::add_process(std::move(recorded), evidence);
  const analyzer::RuleBook book = load_rules(options);
  announce_failure(analyzer::Judge(book).report(std::move(evidence)), {}, STDOUT_FILENO);
  return 0;
}

}  // namespace cutriage::pipeline
