// Sums the recorded blocks by call site, in the process file. One thread at a time.
#pragma once

#include <cstdint>

#include "injector/heap/blocks.h"
#include "lib/recording/format/heap_format.h"

namespace cutriage::injector::heap {

// Null until the accounts are opened. What was allocated before then has no site.
recording::layout::HeapTable* accounts();
void open_accounts(recording::layout::HeapTable& table);
void forget_accounts();

// The index of the site's holder. The accounts must be open.
std::uint16_t holder_of(std::uint32_t site);

// The weight of all recorded blocks, touched or not. Any thread may ask.
std::uint64_t total_weight();

// Every change to a block's weight, size or touched bytes goes through here. Pass an empty Block as
// `before` for a new block, and as `after` for a freed block.
void record_change(const Block& before, const Block& after);

// Any thread may ask.
bool is_moment_due(std::uint64_t time);
void record_moment(std::uint64_t time);
void record_peak();
void record_peak_if_higher();

}  // namespace cutriage::injector::heap
