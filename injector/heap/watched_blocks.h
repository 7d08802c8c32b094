// A block is only address space until it is written to, so the larger ones count as far as their
// pages are found in memory. The injector has no thread to look with: it looks during later
// allocations. One thread at a time, and only once the accounts are open.
#pragma once

#include <cstdint>

#include "injector/heap/blocks.h"

namespace cutriage::injector::heap {

inline constexpr std::uint64_t smallest_watched = std::uint64_t{128} * 1024;

// For a block that is new, or has a new address or size. Where there is no room, the smallest
// block makes way, and keeps its last measure.
void watch(Block& block);
void unwatch(Block& block);
void forget_watched();

void measure(Block& block);

// Those that have never been measured, but for `leaving`.
void measure_newcomers(const Block& leaving);

// Measures the blocks that are due, and more of them for a cost in proportion to the time that has
// passed and to `allocated`.
void measure_some(std::uint64_t allocated);

}  // namespace cutriage::injector::heap
