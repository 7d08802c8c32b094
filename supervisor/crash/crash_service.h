// Answers processes of the job that report a crash. Each is served by a child of its own, which
// takes the snapshot, lets the process go, and then names the stacks.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <set>
#include <string>

#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "supervisor/launch/job_processes.h"

namespace cutriage::supervisor {

class CrashService {
 public:
  CrashService(std::filesystem::path job_folder, const std::string& socket_name);

  [[nodiscard]] int descriptor() const { return listener_.get(); }

  // Call when the descriptor is readable.
  void accept_crash(const JobProcesses& job);
  void child_ended(pid_t child) { servers_.erase(child); }

  // Stops accepting crashes, and waits until the stacks of accepted crashes are stored.
  void finish(os::Clock::time_point deadline);

 private:
  std::filesystem::path job_folder_;
  os::Descriptor listener_;
  std::set<pid_t> servers_;
};

}  // namespace cutriage::supervisor
