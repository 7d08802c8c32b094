// The memory cgroup of a process, v1 or v2, with those above it that can be seen.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/recording/format/memory_format.h"

namespace cutriage::supervisor::memory {

class Cgroup {
 public:
  Cgroup() = default;
  // From the text of /proc/PID/cgroup and of /proc/self/mountinfo.
  Cgroup(std::string_view memberships, std::string_view mounts);

  // The limit with the least headroom. None if there is no limit.
  [[nodiscard]] std::optional<recording::layout::MemoryLimit> limit(std::uint64_t free_swap) const;

  // How many of its processes any of Linux's OOM killers has killed. None before Linux 4.13.
  [[nodiscard]] std::optional<std::uint64_t> oom_kills() const;
  [[nodiscard]] bool kills_group() const;

  bool operator==(const Cgroup&) const = default;

 private:
  std::vector<std::string> folders_;  // innermost first
  bool is_v2_ = false;
};

}  // namespace cutriage::supervisor::memory
