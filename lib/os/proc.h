// The small text files of /proc and /sys, any of which may be missing or vanish.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cutriage::os {

// Empty if it cannot be read.
std::string read_text(const std::string& path);
std::string proc_path(int pid, std::string_view name);

// The processes in /proc, the threads in a task folder, or the descriptors in an fd folder.
struct NumberedEntry {
  int number;
  std::uint64_t inode;  // a later process with the same pid has another
};
std::vector<NumberedEntry> numbered_entries(const std::string& folder);
std::vector<int> numbers_in(const std::string& folder);

// The rest of the first line that starts with `key` and a colon or a blank.
std::optional<std::string_view> value_of(std::string_view text, std::string_view key);
// In bytes if it is given in kB.
std::optional<std::uint64_t> amount_of(std::string_view text, std::string_view key);

// Whether this is gVisor. It calls every mapped page resident and private, and every disk 9P.
bool is_in_gvisor();

}  // namespace cutriage::os
