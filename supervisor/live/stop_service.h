// Finds out where a job is when SIGTERM comes from outside, without holding the signal back. A
// process with its own handler is read while the handler runs. A process that the signal is about
// to kill connects here, and waits until its stacks are copied.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <vector>

#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "supervisor/launch/job_processes.h"

namespace cutriage::supervisor {

class StopService {
 public:
  StopService(std::filesystem::path job_folder, const JobProcesses& processes);

  // Returns at once. Does nothing soon after earlier snapshots.
  void start_snapshots();

  [[nodiscard]] int listener() const { return listener_.get(); }
  void accept_notice();

  // Becomes readable when all processes are copied; -1 unless snapshots are being taken.
  [[nodiscard]] int copying() const { return copying_.get(); }
  void release_processes();

  void child_ended(pid_t child) {
    if (child == child_) child_ = 0;
  }

  // Stops listening, and waits until the snapshots are stored. Naming may go on until `deadline`.
  void finish(os::Clock::time_point deadline, bool is_wanted);

 private:
  std::filesystem::path job_folder_;
  JobProcesses processes_;
  os::Descriptor listener_;
  os::Descriptor copying_;
  std::vector<os::Descriptor> waiting_;
  os::Descriptor storing_;  // becomes readable when the snapshots are stored
  pid_t child_ = 0;
  os::Clock::time_point next_allowed_;
};

}  // namespace cutriage::supervisor
