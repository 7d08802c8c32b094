// Sums the recorded blocks up by holder, in the process's file. One thread at a time.
#pragma once

#include <cstdint>

#include "injector/heap/blocks.h"
#include "lib/recording/format/heap_format.h"

namespace cutriage::injector::heap {

// Null until the accounts are opened. What was allocated before then has no site.
recording::layout::HeapTable* accounts();
void open_accounts(recording::layout::HeapTable& table);
void forget_accounts();

// The weight of all recorded blocks, touched or not. Any thread may ask.
std::uint64_t weight_in_all();

// Every change to a block's weight, size or measure goes through here. An empty block stands for
// none.
void book_change(const Block& before, const Block& after);

// Any thread may ask.
bool is_moment_due(std::uint64_t time);
void book_moment(std::uint64_t time);
void book_peak();
void book_peak_if_higher();

}  // namespace cutriage::injector::heap
