#include "lib/os/proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>

#include "lib/os/units.h"
#include "lib/text/strings.h"

namespace cutriage::os {

std::string read_text(const std::string& path) {
  std::string text;
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return text;
  std::array<char, 8192> buffer;
  for (ssize_t size = 0; (size = read(fd, buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), size);
  }
  close(fd);
  return text;
}

std::string proc_path(int pid, std::string_view name) {
  return fmt::format("/proc/{}/{}", pid, name);
}

std::vector<NumberedEntry> numbered_entries(const std::string& folder) {
  std::vector<NumberedEntry> entries;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
    if (const auto number = whole_number(entry->d_name))
      entries.push_back({static_cast<int>(*number), entry->d_ino});
  }
  return entries;
}

std::vector<int> numbers_in(const std::string& folder) {
  std::vector<int> numbers;
  for (const NumberedEntry& entry : numbered_entries(folder)) numbers.push_back(entry.number);
  return numbers;
}

std::optional<std::string_view> value_of(std::string_view text, std::string_view key) {
  for (std::size_t at = text.find(key); at != std::string_view::npos; at = text.find(key, at + 1)) {
    const std::string_view rest = text.substr(at + key.size());
    if ((at == 0 || text[at - 1] == '\n') && (rest.starts_with(':') || rest.starts_with(' '))) {
      const std::string_view value = rest.substr(1, rest.find('\n') - 1);
      return value.substr(std::min(value.find_first_not_of(" \t"), value.size()));
    }
  }
  return std::nullopt;
}

std::optional<std::uint64_t> amount_of(std::string_view text, std::string_view key) {
  const std::string_view value = value_of(text, key).value_or("");
  const auto number = leading_number(value);
  return number && value.ends_with(" kB") ? *number * kib : number;
}

bool is_in_gvisor() {
  static const bool is_there = access("/proc/sentry-meminfo", F_OK) == 0;
  return is_there;
}

}  // namespace cutriage::os
