// Stores the snapshots of one process in the job's folder. They are unwound but not named, since
// naming could take more memory than the job has left.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <map>

#include "lib/recording/reader/process_reader.h"
#include "supervisor/crash/snapshot.h"

namespace cutriage::supervisor::tracing {

class SnapshotStore {
 public:
  // Notes now what cannot be read from a process that has ended.
  SnapshotStore(std::filesystem::path job_folder, pid_t pid);

  [[nodiscard]] recording::Process process_with_modules(const Snapshot& snapshot) const;

  void store(const Snapshot& snapshot, bool at_kill, std::uint64_t time_ns) const;

 private:
  std::filesystem::path job_folder_;
  pid_t pid_;
  recording::Process identity_;
  bool shares_root_;  // paths mean the same to the process as to us
  std::map<pid_t, std::uint64_t> earlier_page_faults_;
};

}  // namespace cutriage::supervisor::tracing
