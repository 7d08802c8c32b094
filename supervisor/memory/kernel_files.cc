#include "supervisor/memory/kernel_files.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <ctime>

namespace cutriage::supervisor::memory {
namespace {

std::uint64_t read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return (time.tv_sec * second) + time.tv_nsec;
}

std::string_view without_blanks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
}

}  // namespace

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
  return ("/proc/" + std::to_string(pid) + "/").append(name);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    parts.push_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(parts.back().size() + 1, text.size()));
  }
  return parts;
}

std::optional<std::uint64_t> leading_number(std::string_view text, int base) {
  text = without_blanks(text);
  std::uint64_t number = 0;
  const auto result = std::from_chars(text.data(), text.data() + text.size(), number, base);
  return result.ec == std::errc() ? std::optional(number) : std::nullopt;
}

std::optional<std::string_view> value_of(std::string_view text, std::string_view key) {
  for (std::size_t at = text.find(key); at != std::string_view::npos; at = text.find(key, at + 1)) {
    const std::string_view rest = text.substr(at + key.size());
    if ((at == 0 || text[at - 1] == '\n') && (rest.starts_with(':') || rest.starts_with(' '))) {
      return without_blanks(rest.substr(1, rest.find('\n') - 1));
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

std::uint64_t now() { return read_clock(CLOCK_MONOTONIC); }
std::uint64_t processor_time() { return read_clock(CLOCK_PROCESS_CPUTIME_ID); }

}  // namespace cutriage::supervisor::memory
