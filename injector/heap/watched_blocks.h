// Measures how much of each large block is resident, since untouched pages are only address space.
// The injector has no thread of its own, so it measures during later allocations. One thread at a
// time, and only once the accounts are open.
#pragma once

#include <cstdint>

#include "injector/heap/blocks.h"

namespace cutriage::injector::heap {

inline constexpr std::uint64_t smallest_watched = std::uint64_t{128} * 1024;

// Call for a block that is new, or has a new address or size. If the table is full, the smallest
// block is evicted, and keeps its last measurement.
void watch(Block& block);
void unwatch(Block& block);
void forget_watched();

void measure(Block& block);

// Measures the blocks that have never been measured, except `leaving`.
void measure_new_blocks(const Block& leaving);

// Measures the blocks that are due, and others within a budget that grows with the elapsed time and
// with `allocated`.
void measure_some(std::uint64_t allocated);

}  // namespace cutriage::injector::heap
