// Updates the recorded blocks as the job allocates and frees. One thread at a time.
#pragma once

#include <cstdint>

#include "injector/heap/blocks.h"

namespace cutriage::injector::heap {

// Adds a new block. Any recorded block that it overlaps was freed unseen, and is removed.
void add_block(const Block& content);

// Puts back a block that was unlisted for a realloc, perhaps with a new address and size.
void relist_block(Block& block, std::uint64_t address, std::uint64_t size);

void remove_block(Block& block);
// Removes the blocks in the range. A mapping keeps its parts that lie outside the range.
void remove_range(std::uint64_t start, std::uint64_t end);

// The least weight to record, which grows when the table of blocks fills. Any thread may ask.
std::uint64_t least_weight_with_room();

void forget_ledger();

}  // namespace cutriage::injector::heap
