// Keeps recordings from filling the job's disk. Signal-safe.
#pragma once

#include <sys/vfs.h>

#include <algorithm>
#include <cstdint>

namespace cutriage::recording {

// Whether a file of `size` bytes leaves 64 MiB free, or half of a smaller disk.
inline bool can_spare(const char* folder, std::uint64_t size) {
  constexpr std::uint64_t reserve = std::uint64_t{64} << 20U;
  struct statfs disk{};
  if (statfs(folder, &disk) != 0 || disk.f_blocks == 0) return true;
  const std::uint64_t unit = disk.f_frsize != 0 ? disk.f_frsize : disk.f_bsize;
  return disk.f_bavail * unit >= size + std::min<std::uint64_t>(reserve, disk.f_blocks * unit / 2);
}

}  // namespace cutriage::recording
