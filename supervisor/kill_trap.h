// Gets the stacks of processes that may be about to be killed, into the job's folder.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <vector>

#include "supervisor/child_process.h"

namespace cutriage::supervisor {

// For use in a descendant of the supervisor, or in the supervisor once the job has started. Each
// process has a tracer of its own, which leaves if this process dies. Only finish() waits.
class KillTrap {
 public:
  explicit KillTrap(std::filesystem::path job_folder) : job_folder_(std::move(job_folder)) {}

  // Stores where the process is now, for a kill that takes the supervisor too. Each stops the
  // process for a moment, so calls that come too often are ignored: after a burst of a few, one in
  // ten seconds is taken.
  void save_snapshot(pid_t process);

  // From now on just these processes stop on their way out. None disarms all.
  void arm(const std::vector<pid_t>& processes);

  // A snapshot for a hang or a dump sends a process's tracer away.
  void replace_dismissed_tracers();

  // Lets all go, and waits a bounded time until the stacks of victims are stored.
  void finish();

 private:
  struct Tracer {
    pid_t process;
    pid_t pid;
    Descriptor orders;
    bool is_armed;
  };

  Tracer* armed_tracer_of(pid_t process);
  void start_tracer(pid_t process, bool is_armed);
  void forget_ended_tracers();

  std::filesystem::path job_folder_;
  std::vector<Tracer> tracers_;
  std::vector<pid_t> dismissed_;
  Clock::time_point snapshots_paid_until_;
};

}  // namespace cutriage::supervisor
