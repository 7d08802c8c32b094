// Bounds what the ended processes of a job keep in its folder.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <set>
#include <vector>

namespace cutriage::supervisor {

// The files of one image of a process, or of its snapshot.
struct EndedProcess {
  enum Worth : std::uint8_t { memory, cuda, failure };  // the most that the files record
  Worth worth = memory;
  std::uint64_t bytes = 0;
  std::filesystem::path file;
};

// Removes and returns the entries of `ended`, which is oldest first, that exceed the budget. The
// lowest worth goes first, oldest first; but the first few failures always stay.
std::vector<EndedProcess> take_over_budget(std::vector<EndedProcess>& ended);

class DiskBudget {
 public:
  explicit DiskBudget(std::filesystem::path job_folder) : folder_(std::move(job_folder)) {}

  void note_victim(pid_t own_pid) { victims_.insert(own_pid); }

  // Frees the unused pages in the files of processes that have ended, and drops what is over the
  // budget. `is_alive` gets a pid as its process sees it. False if work is left for another call.
  bool enforce(const std::function<bool(pid_t)>& is_alive);

 private:
  std::filesystem::path folder_;
  std::set<pid_t> victims_;
  std::vector<EndedProcess> ended_;
};

}  // namespace cutriage::supervisor
