// Notices that nothing in a job makes progress any more.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "lib/os/files.h"
#include "supervisor/launch/job_processes.h"
#include "supervisor/memory/memory_watch.h"

namespace cutriage::supervisor {

class OutputCapture;

inline constexpr int hang_exit_code = 124;  // as timeout(1) uses

struct HangPolicy {
  std::chrono::nanoseconds timeout{};  // 0 for none
  bool ends_job = true;
};

struct WatchedJob {
  HangPolicy policy;
  pid_t pid = 0;
  JobProcesses processes;
  std::filesystem::path folder;
  std::string own_name;                       // among the job's supervisors
  std::filesystem::path shared_folder;        // for all of the job's supervisors; may be empty
  int supervisors = 1;                        // as the launcher's variables say; 0 if unknown
  Tracing tracing = Tracing::under_pressure;  // how to see whether a busy thread only waits
  const OutputCapture* output = nullptr;
  std::function<void()> publish;  // copies the folder to where other supervisors see it
  std::function<void()> report;   // for a hung job that is not ended
};

// The watching is done by a child.
class HangWatch {
 public:
  // Just after the job has started. Every signal is blocked.
  void start(const WatchedJob& job);

  [[nodiscard]] int descriptor() const { return channel_.get(); }
  // Call when the descriptor is readable.
  void receive();
  void child_ended(pid_t child) {
    if (child == watcher_) watcher_ = 0;
  }

  // The job is to be ended: its snapshots are stored, and peers have had time for theirs.
  [[nodiscard]] bool has_hung() const { return has_hung_; }
  [[nodiscard]] bool has_peers() const { return has_peers_; }

  // Stops watching.
  void leave();
  // From now on, treats the job as one that has hung.
  void condemn(pid_t command, const JobProcesses& processes);
  // Does nothing unless the job has hung.
  void end_job();

 private:
  os::Descriptor channel_;
  pid_t watcher_ = 0;
  pid_t command_ = 0;
  std::uint64_t command_started_ = 0;
  std::optional<JobProcesses> processes_;
  bool has_hung_ = false;
  bool has_peers_ = false;
};

}  // namespace cutriage::supervisor
