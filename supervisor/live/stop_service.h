// Finds out where a job is when SIGTERM comes from outside, without holding the signal back. A
// process with a handler of its own is looked at while that runs. One that is about to die of the
// signal calls here, and waits until it has been copied.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "supervisor/launch/job_processes.h"

namespace cutriage::supervisor {

class StopService {
 public:
  StopService(std::filesystem::path job_folder, const JobProcesses& processes);

  // Returns at once. Does nothing soon after an earlier look.
  void start_look();

  [[nodiscard]] int listener() const { return listener_.get(); }
  void accept_notice();

  // It becomes readable when all processes are copied; -1 unless a look is under way.
  [[nodiscard]] int copying() const { return copying_.get(); }
  void release_processes();

  void child_ended(pid_t child);

  // Takes no more notices, and waits for a look to be stored. Its stacks are named until the
  // deadline.
  void finish(os::Clock::time_point deadline, bool is_wanted);

 private:
  std::filesystem::path job_folder_;
  JobProcesses processes_;
  os::Descriptor listener_;
  os::Descriptor copying_;
  std::vector<os::Descriptor> waiting_;
  os::Descriptor storing_;  // becomes readable when the look is stored
  pid_t looker_ = 0;
  os::Clock::time_point next_look_;
};

}  // namespace cutriage::supervisor
