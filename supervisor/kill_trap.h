// Gets the stacks of processes that may be about to be killed, into their `.stacks.json`.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <vector>

namespace cutriage::supervisor {

// For use in a descendant of the supervisor, or in the supervisor. Only finish() waits.
class KillTrap {
 public:
  explicit KillTrap(const std::filesystem::path& /*job_folder*/) {}

  // Stores where the process is now, for a kill that takes the supervisor too. Calls that come too
  // often are ignored.
  void save_snapshot(pid_t /*process*/) {}

  // From now on just these processes stop on their way out. None disarms all.
  void arm(const std::vector<pid_t>& /*processes*/) {}

  // Lets all go, and waits a bounded time until the stacks of victims are stored.
  void finish() {}
};

}  // namespace cutriage::supervisor
