// Estimates how far blocks are touched where the kernel tells that only of whole regions.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "lib/recording/format/heap_format.h"

namespace cutriage::supervisor::memory {

// For each block, from the text of /proc/PID/smaps. Neighbouring blocks are one region. Its
// resident bytes go to the smallest first, since it is the largest that are reserved and left
// empty.
std::vector<std::uint64_t> touched_by_region(
    std::string_view smaps, std::span<const recording::layout::WatchedBlock> blocks);

}  // namespace cutriage::supervisor::memory
