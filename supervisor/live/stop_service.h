// Finds out where a job is when SIGTERM comes from outside, without holding the signal back. A
// process with a handler of its own is looked at while that runs. One that is about to die of the
// signal calls here, and waits until it has been copied.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

#include "supervisor/child_process.h"

namespace cutriage::supervisor {

class StopService {
 public:
  // `socket_name` is that of the crash service.
  StopService(std::filesystem::path job_folder, const std::string& socket_name);

  // Returns at once. Does nothing soon after an earlier look.
  void start_look();

  [[nodiscard]] int listener() const { return listener_.get(); }
  void accept_notice();

  // It becomes readable when all processes are copied; -1 unless a look is under way.
  [[nodiscard]] int copying() const { return copying_.get(); }
  void release_processes();

  void child_ended(pid_t child);

  // Takes no more notices, and waits up to `limit` for a look to be stored.
  void finish(Clock::duration limit);

 private:
  std::filesystem::path job_folder_;
  Descriptor listener_;
  Descriptor copying_;
  std::vector<Descriptor> waiting_;
  pid_t looker_ = 0;
  Clock::time_point next_look_;
};

}  // namespace cutriage::supervisor
