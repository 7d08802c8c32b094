#include "supervisor/tracing/remote_memory.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>

#include "lib/os/files.h"

namespace cutriage::supervisor::tracing {
namespace {

// An older gVisor has no process_vm_readv.
ssize_t read_through_file(pid_t tid, std::uint64_t address, std::span<std::byte> bytes) {
  std::array<char, 32> path{};
  fmt::format_to_n(path.data(), path.size() - 1, "/proc/{}/mem", tid);
  const os::Descriptor file(open(path.data(), O_RDONLY | O_CLOEXEC));
  if (!file) return -1;
  const ssize_t size = pread(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(address));
  if (size < 0) errno = EFAULT;
  return size;
}

}  // namespace

std::size_t read_remote(pid_t tid, std::uint64_t address, std::span<std::byte> bytes) {
  const iovec local{bytes.data(), bytes.size()};
  const iovec remote{reinterpret_cast<void*>(address), bytes.size()};
  ssize_t size = process_vm_readv(tid, &local, 1, &remote, 1, 0);
  if (size < 0 && errno == ENOSYS) size = read_through_file(tid, address, bytes);
  return std::max<ssize_t>(size, 0);
}

std::optional<std::uint64_t> RemoteMemory::word_at(std::uint64_t address) const {
  return value_at<std::uint64_t>(address);
}

bool RemoteMemory::copy_out(std::uint64_t address, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const std::uint64_t number = address / line_size;
    Line& line = lines_[number % lines_.size()];
    if (line.number != number) {
      line.number = read_remote(tid_, number * line_size, line.bytes) == line_size ? number : 0;
    }
    if (line.number == 0 || number == 0) return false;
    const std::size_t size = std::min(bytes.size(), line_size - (address % line_size));
    std::copy_n(&line.bytes[address % line_size], size, bytes.begin());
    bytes = bytes.subspan(size);
    address += size;
  }
  return true;
}

}  // namespace cutriage::supervisor::tracing
