// Whole-file input and output, with errors that name the path.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

namespace cutriage {
namespace fs = std::filesystem;
}

namespace cutriage::os {

// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { reset(); }

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  int release() { return std::exchange(fd_, -1); }
  void reset();

 private:
  int fd_ = -1;
};

// Throws "cannot <action>: <what errno says>".
[[noreturn]] void throw_errno(const std::string& action);

Descriptor open_for_reading(const std::filesystem::path& path);

std::string read_file(const std::filesystem::path& path,
                      std::size_t limit = std::numeric_limits<std::size_t>::max());

// False unless all of it was read.
bool read_at(const Descriptor& file, std::size_t offset, void* place, std::size_t size);
template <typename Value>
bool read_at(const Descriptor& file, std::size_t offset, Value& value) {
  return read_at(file, offset, &value, sizeof(value));
}

// Waits for a descriptor that is not ready. False, with errno set, if it takes no more.
bool write_all(int fd, std::string_view bytes);

// The read end and the write end, both close-on-exec.
std::pair<Descriptor, Descriptor> make_pipe();

// Ends the name of a file that replace_with() is still writing.
inline constexpr std::string_view draft_suffix = ".part";

// Has `fill` write a new file beside `path`, and renames that over `path`. Returns the open file;
// or none, with errno set and `path` untouched, if a step fails or `fill` returns false.
Descriptor replace_with(const std::filesystem::path& path, mode_t mode,
                        const std::function<bool(int)>& fill);

// Readers see the old content or the new, never a part; only on a full disk is it written over the
// old, if it fits there. The file is private to its owner.
void replace_file(const std::filesystem::path& path, std::string_view content);

}  // namespace cutriage::os
