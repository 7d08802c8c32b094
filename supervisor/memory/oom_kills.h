// Notices Linux's OOM kills, and which of the job's processes ended along with them.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "lib/os/files.h"
#include "lib/recording/format/memory_format.h"
#include "supervisor/memory/cgroup.h"
#include "supervisor/memory/process_tree.h"

namespace cutriage::supervisor::memory {

struct LoggedKill {
  pid_t pid = 0;
  std::uint64_t held = 0;
};

// From a record of /dev/kmsg.
std::optional<LoggedKill> parse_logged_kill(std::string_view record);

class OomKills {
 public:
  // Before the job starts.
  explicit OomKills(const Cgroup& cgroup);

  [[nodiscard]] int descriptor() const { return log_.get(); }

  // Kills that this cgroup has counted so far are not the job's.
  void move_to(const Cgroup& cgroup);

  // Call just after the sample that found `ended`. Linux counts before it kills, so this call or
  // the previous call notices a victim's kill. `limit` is from before they ended.
  void update(const std::vector<Member>& ended, const recording::layout::MemoryLimit& limit,
              recording::layout::MemoryHeader& header);

 private:
  struct Counter {
    std::optional<std::uint64_t> value;
    bool rose_last_time = false;
    recording::layout::Victim::Answer advance(std::optional<std::uint64_t> next,
                                              recording::layout::KillCount& stored);
  };

  std::vector<LoggedKill> read_log();

  Cgroup cgroup_;
  Counter in_cgroup_;
  Counter on_machine_;
  os::Descriptor log_;
  std::vector<LoggedKill> logged_last_time_;
};

}  // namespace cutriage::supervisor::memory
