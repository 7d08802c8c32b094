// What the processes that came near their limit on open files had open.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace cutriage::recording {

struct OpenFileGroup {
  std::string name;  // a path, a pattern of paths, or a kind such as "socket"
  std::uint64_t count = 0;
};

struct OpenFiles {
  int pid = 0;
  std::uint64_t limit = 0;
  std::uint64_t open = 0;
  bool is_estimate = false;
  std::vector<OpenFileGroup> groups;  // the largest few, largest first
};

// The process that was seen last comes last.
void write_open_files(const std::filesystem::path& path, const std::vector<OpenFiles>& processes);
std::vector<OpenFiles> read_open_files(const std::filesystem::path& path);

}  // namespace cutriage::recording
