#include "lib/recording/writer/history_writer.h"

#include <algorithm>
#include <limits>

namespace cutriage::recording {

std::size_t moment_to_replace(std::span<const std::uint64_t> times, std::uint64_t now) {
  std::size_t best = 0;
  std::uint64_t smallest_gap = std::numeric_limits<std::uint64_t>::max();
  for (std::size_t i = 0; i < times.size(); ++i) {
    if (times[i] == 0) return i;
    std::uint64_t before = 0;
    std::uint64_t after = now;
    for (const std::uint64_t other : times) {
      if (other < times[i]) before = std::max(before, other);
      if (other > times[i]) after = std::min(after, other);
    }
    if (before != 0 && after - before < smallest_gap) {
      smallest_gap = after - before;
      best = i;
    }
  }
  return best;
}

}  // namespace cutriage::recording
