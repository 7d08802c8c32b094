#include "supervisor/tracing/remote_memory.h"

#include <sys/uio.h>

#include <algorithm>

namespace cutriage::supervisor::tracing {

std::size_t read_remote(pid_t tid, std::uint64_t address, std::span<std::byte> bytes) {
  const iovec local{bytes.data(), bytes.size()};
  const iovec remote{reinterpret_cast<void*>(address), bytes.size()};
  return std::max<ssize_t>(process_vm_readv(tid, &local, 1, &remote, 1, 0), 0);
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
