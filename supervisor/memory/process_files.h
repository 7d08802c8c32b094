// What the supervisor adds to the job's process files.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "supervisor/memory/process_tree.h"

namespace cutriage::supervisor::memory {

class ProcessFiles {
 public:
  explicit ProcessFiles(std::string job_folder) : folder_(std::move(job_folder)) {}

  // The injector sees how far a block is touched only at a later allocation, which never comes if
  // the process is killed while filling it. Takes a few milliseconds at most, and a thousandth of
  // the time for a calm job.
  void measure_blocks(const std::vector<Member>& members, bool is_calm);

  void note_end(const Member& member);

  // Empty if it has none.
  [[nodiscard]] std::string latest_file_of(const Member& member) const;

 private:
  struct Measured {
    std::uint64_t held = 0;
    std::uint64_t time = 0;
  };

  std::string folder_;
  std::map<pid_t, Measured> measured_;
  std::uint64_t paid_until_ = 0;
};

}  // namespace cutriage::supervisor::memory
