// Follows the host memory of the job's whole process tree.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <memory>

#include "lib/os/files.h"
#include "supervisor/launch/job_processes.h"

namespace cutriage::supervisor {

namespace memory {
struct Baseline;
}  // namespace memory

// The stacks of the largest processes are sampled under pressure. With `always`, those processes
// are also held under ptrace, so that a victim of SIGKILL gives up its stacks.
enum class Tracing : std::uint8_t { under_pressure, always, never };

class MemoryWatch {
 public:
  // Before the job starts. Every signal is blocked. `watchers` is how many supervisors the job has
  // on this node, which share one CPU budget.
  MemoryWatch(const std::filesystem::path& job_folder, Tracing tracing, int watchers);
  MemoryWatch(const MemoryWatch&) = delete;
  MemoryWatch& operator=(const MemoryWatch&) = delete;
  ~MemoryWatch();

  // Just after the job has started. The supervisor must keep descriptor() open.
  void start(pid_t job, const JobProcesses& processes);
  [[nodiscard]] int descriptor() const { return orders_.get(); }

  // The supervisor has reaped a child other than the job.
  void child_ended(pid_t child) {
    if (child == monitor_) monitor_ = 0;
  }

  // The job has ended. On return, all is in its folder.
  void finish(bool job_failed);

 private:
  Tracing tracing_;
  std::unique_ptr<memory::Baseline> baseline_;
  os::Descriptor orders_;
  pid_t monitor_ = 0;
};

}  // namespace cutriage::supervisor
