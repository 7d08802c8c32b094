// What happens to the recorded blocks as the job allocates and frees. One thread at a time.
#pragma once

#include <cstdint>

#include "injector/heap/blocks.h"

namespace cutriage::injector::heap {

// A new block. Whatever was recorded where it lies is gone, though we did not see it go.
void enter_block(const Block& content);

// A block that was taken off the list, and may have a new address and size.
void reenter_block(Block& block, std::uint64_t address, std::uint64_t size);

void strike_block(Block& block);
// Mappings keep the parts that lie outside.
void strike_range(std::uint64_t start, std::uint64_t end);

// The table of blocks is bounded, so in a vast heap each must stand for more. Any thread may ask.
std::uint64_t least_weight_with_room();

void forget_ledger();

}  // namespace cutriage::injector::heap
