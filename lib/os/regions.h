// A process's memory map.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace cutriage::os {

struct Region {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t offset = 0;
  std::uint64_t inode = 0;
  bool is_readable = false;
  bool is_executable = false;
  std::string_view path;  // lasts until the next region is asked for
};

// Reads /proc/PID/maps from its start. Allocates nothing, nor does Linux from the second
// time on.
class Regions {
 public:
  explicit Regions(int maps);
  std::optional<Region> next();

 private:
  std::optional<std::string_view> next_line();

  int maps_;
  std::array<char, 8192> buffer_{};
  std::string_view unread_;
};

}  // namespace cutriage::os
