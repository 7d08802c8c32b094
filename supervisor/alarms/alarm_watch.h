// Finds the trouble that a job lives through: while it runs, for --fail-on, and after it has exited
// with 0.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>

#include "lib/os/files.h"
#include "supervisor/alarms/signs.h"

namespace cutriage::supervisor {

class OutputCapture;

inline constexpr int fail_on_exit_code = 123;

struct Alarms {
  Kinds all = 0;
  Kinds standing = 0;  // those that the job never got past
};

// Both functions get the job's folder, and are called in a child.
struct AlarmPolicy {
  Kinds fail_on = 0;
  std::function<Alarms(const std::filesystem::path&)> find;
  // If set, a job that exits with 0 is told of its standing alarms, and its folder is kept.
  std::function<void(const std::filesystem::path&)> tell;
};

// Runs `policy.find` for a bounded time. No alarms if it fails.
Alarms find_alarms(const AlarmPolicy& policy, const std::filesystem::path& folder);

// The watching is done by a child, which only ever reports.
class AlarmWatch {
 public:
  // Just after the job has started. `shared_folder` is that of all the job's supervisors, or empty.
  void start(const AlarmPolicy& policy, pid_t job, const std::filesystem::path& folder,
             const std::filesystem::path& shared_folder, const OutputCapture& output);

  [[nodiscard]] int descriptor() const { return channel_.get(); }
  // Call when the descriptor is readable. Returns what the job is to be ended for, or 0.
  Kinds receive();
  void child_ended(pid_t child) {
    if (child == watcher_) watcher_ = 0;
  }
  void leave();

 private:
  os::Descriptor channel_;
  pid_t watcher_ = 0;
};

}  // namespace cutriage::supervisor
