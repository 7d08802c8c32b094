// Samples the job's memory, in a process of its own: a read from /proc blocks for as long as the
// job holds its mmap lock.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

#include "lib/os/files.h"
#include "supervisor/memory/cgroup.h"
#include "supervisor/memory/limits.h"
#include "supervisor/memory/memory_file.h"
#include "supervisor/memory/memory_watch.h"
#include "supervisor/memory/oom_kills.h"
#include "supervisor/memory/open_file_watch.h"
#include "supervisor/memory/pressure.h"
#include "supervisor/memory/process_files.h"
#include "supervisor/memory/process_tree.h"
#include "supervisor/spool/disk_budget.h"
#include "supervisor/tracing/kill_trap.h"

namespace cutriage::supervisor::memory {

// What must be in place before the job starts.
struct Baseline {
  explicit Baseline(const std::string& job_folder);

  std::string folder;
  std::string memberships;  // as in /proc/PID/cgroup
  Cgroup cgroup;
  OomKills kills;
  MemoryFile file;
  MachineBefore machine;
  std::uint64_t watchers = 1;  // of the job on this node
};

class Monitor {
 public:
  Monitor(Baseline baseline, pid_t job, const JobProcesses& processes, Tracing tracing);

  // Until `orders` has a byte, which says that the job has ended, or is closed.
  void run(int orders);

 private:
  // Returns how long to rest.
  std::uint64_t take_sample();
  // False if `orders` has become readable.
  bool rest(std::uint64_t time, int orders);
  [[nodiscard]] Urgency urgency() const;
  void note_endings();
  void follow_cgroup();
  void record_usage();
  void follow_likely_victims();
  void warn_of_trend();
  void warn_of_tensors();
  void tidy_up();

  Baseline base_;
  pid_t job_;
  Tracing tracing_;
  ProcessTree tree_;
  ProcessFiles process_files_;
  OpenFileWatch open_files_;
  DiskBudget budget_;
  os::Descriptor new_files_;
  int untidy_files_ = 0;
  Pressure pressure_;
  KillTrap samplers_;
  KillTrap tracers_;
  std::vector<pid_t> sampled_;
  std::vector<pid_t> traced_;
  MemoryLimit killing_limit_{};
  double rate_ = 0;
  bool has_warned_ = false;
  bool has_warned_of_tensors_ = false;
  std::uint64_t next_tensor_forecast_ = 0;
  std::uint64_t started_;
  std::uint64_t keep_tracers_until_ = 0;
  std::uint64_t next_forecast_ = 0;
  std::uint64_t next_tidying_ = 0;
};

}  // namespace cutriage::supervisor::memory
