// System calls that bypass libc's wrappers, which are cancellation points and may be interposed,
// by us among others. All are signal-safe.
#pragma once

#include <sys/types.h>

#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <ctime>
#include <span>
#include <string_view>

namespace cutriage::injector {

inline constexpr std::uint64_t millisecond = 1'000'000;  // durations are in nanoseconds
inline constexpr std::uint64_t second = 1000 * millisecond;

// Call first at start-up.
void resolve_system_calls();

class ErrnoKeeper {
 public:
  ErrnoKeeper() = default;
  ErrnoKeeper(const ErrnoKeeper&) = delete;
  ErrnoKeeper& operator=(const ErrnoKeeper&) = delete;
  ~ErrnoKeeper() { errno = saved_; }

 private:
  int saved_ = errno;
};

// Blocks every signal on this thread while it lives.
class SignalBlock {
 public:
  SignalBlock();
  SignalBlock(const SignalBlock&) = delete;
  SignalBlock& operator=(const SignalBlock&) = delete;
  ~SignalBlock();

 private:
  sigset_t previous_{};
};

class File {
 public:
  explicit File(long fd) : fd_(static_cast<int>(fd)) {}
  File(const char* path, int flags);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  explicit operator bool() const { return fd_ >= 0; }
  [[nodiscard]] int fd() const { return fd_; }
  // Empty at the end of the file, and on an error.
  [[nodiscard]] std::string_view read(std::span<char> buffer) const;

 private:
  int fd_;
};

bool write_all(int fd, std::span<const std::byte> bytes);
void write_to_stderr(std::string_view text);
// Empty on an error.
std::string_view read_link(const char* path, std::span<char> buffer);

// Null on an error.
void* map_memory(void* address, std::size_t size, int flags, int fd);

pid_t thread_id();
std::uint64_t now(clockid_t clock = CLOCK_MONOTONIC);
void sleep_for(std::uint64_t duration);
bool is_readable(std::uint64_t address);
// False unless all could be read. Survives memory that another thread unmaps meanwhile.
bool copy_own_memory(std::uint64_t address, std::span<std::byte> bytes);

// False if `done` is still false when the time is up.
template <typename Condition>
bool wait_until(std::uint64_t limit, Condition done) {
  const std::uint64_t deadline = now() + limit;
  while (!done()) {
    if (now() >= deadline) return false;
    sleep_for(millisecond / 4);
  }
  return true;
}

}  // namespace cutriage::injector
