// Notices the kernel's OOM kills, and which of the job's processes ended along with them.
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

  // What was counted there until now is none of the job's.
  void move_to(const Cgroup& cgroup);

  // Just after the look that found `ended`. The kernel counts before it kills, so a victim's kill
  // is noticed by this call or the one before. `limit` is from while they lived.
  void look(const std::vector<Member>& ended, const recording::layout::MemoryLimit& limit,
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
