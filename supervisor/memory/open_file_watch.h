// Keeps, in the job's folder, what each process near its limit on open files has open.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "lib/recording/store/open_files.h"
#include "supervisor/memory/process_tree.h"

namespace cutriage::supervisor::memory {

class OpenFileWatch {
 public:
  explicit OpenFileWatch(std::string folder) : folder_(std::move(folder)) {}

  // Does nothing until a sample is due.
  void sample(const std::vector<Member>& members);
  // Takes over the report that a process has left, if there is one: see injector/open_files.h.
  void collect_report();

 private:
  void keep(recording::OpenFiles latest);

  std::string folder_;
  std::vector<recording::OpenFiles> processes_;
  std::uint64_t next_sample_ = 0;
};

}  // namespace cutriage::supervisor::memory
