#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "lib/recording/writer/holes.h"

namespace cutriage::recording {

void punch_holes(int fd) {
  static constinit std::array<std::uint64_t, 2048> block{};
  constexpr long block_size = sizeof(block);
  for (long start = 0, end = 0;; end += block_size) {
    const bool is_whole = syscall(SYS_pread64, fd, block.data(), block_size, end) == block_size;
    if (is_whole && std::ranges::all_of(block, [](std::uint64_t word) { return word == 0; }))
      continue;
    if (end != start && syscall(SYS_fallocate, fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                                start, end - start) != 0)
      return;
    if (!is_whole) return;
    start = end + block_size;
  }
}

}  // namespace cutriage::recording
