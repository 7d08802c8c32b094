#include "lib/os/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

namespace cutriage::os {
namespace {

bool overwrite_in_place(const std::filesystem::path& path, std::string_view content) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOFOLLOW));
  struct stat status{};
  return file && fstat(file.get(), &status) == 0 && std::ssize(content) <= status.st_blocks * 512 &&
         write_all(file.get(), content) && ftruncate(file.get(), std::ssize(content)) == 0;
}

}  // namespace

void Descriptor::reset() {
  if (fd_ >= 0) close(release());
}

void throw_errno(const std::string& action) {
  throw std::system_error(errno, std::generic_category(), "cannot " + action);
}

Descriptor open_for_reading(const std::filesystem::path& path) {
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw_errno("read " + path.string());
  return file;
}

std::string read_file(const std::filesystem::path& path, std::size_t limit) {
  const Descriptor file = open_for_reading(path);
  std::string content;
  std::array<char, 65536> block{};
  while (content.size() < limit) {
    const ssize_t size =
        read(file.get(), block.data(), std::min(block.size(), limit - content.size()));
    if (size == 0) break;
    if (size < 0 && errno != EINTR) throw_errno("read " + path.string());
    if (size > 0) content.append(block.data(), size);
  }
  return content;
}

bool read_at(const Descriptor& file, std::size_t offset, void* place, std::size_t size) {
  return pread(file.get(), place, size, static_cast<off_t>(offset)) == static_cast<ssize_t>(size);
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t size = write(fd, bytes.data(), bytes.size());
    if (size >= 0) {
      bytes.remove_prefix(size);
    } else if (errno == EAGAIN) {
      pollfd writable{fd, POLLOUT, 0};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

std::pair<Descriptor, Descriptor> make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("create a pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Descriptor replace_with(const std::filesystem::path& path, mode_t mode,
                        const std::function<bool(int)>& fill) {
  const std::string draft = fmt::format("{}.{}{}", path.native(), getpid(), draft_suffix);
  unlink(draft.c_str());  // left by an earlier process with this pid
  Descriptor file(open(draft.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (file && fill(file.get()) && rename(draft.c_str(), path.c_str()) == 0) return file;
  const int error = errno;
  unlink(draft.c_str());
  file.reset();
  errno = error;
  return file;
}

void replace_file(const std::filesystem::path& path, std::string_view content) {
  if (replace_with(path, 0600, [&](int fd) { return write_all(fd, content); })) return;
  const int error = errno;
  if ((error == ENOSPC || error == EDQUOT) && overwrite_in_place(path, content)) return;
  errno = error;
  throw_errno("write " + path.string());
}

}  // namespace cutriage::os
