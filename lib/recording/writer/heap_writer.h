// Writes a process's HeapTable. One thread at a time. Signal-safe, and no value that is read from
// the table is used as an index unchecked, since the job can overwrite it.
#pragma once

#include <cstdint>

#include "lib/recording/format/heap_format.h"

namespace cutriage::recording {

// The index of the site's holder. If the table is full, a holder with no live blocks is reused; if
// there is none, the result is 0.
std::uint16_t holder_for(layout::HeapTable& table, std::uint32_t site);

// Each saves what every holder has now: as a point of its history, or as its peak.
void add_moment(layout::HeapTable& table, std::uint64_t time_ns);
void mark_peak(layout::HeapTable& table, std::uint64_t time_ns);

// `allocation.number` must be one more than the last.
void add_large_allocation(layout::HeapTable& table, const layout::LargeAllocation& allocation);
// Does nothing if later allocations have overwritten that entry of the ring.
void set_state(layout::HeapTable& table, std::uint64_t number,
               layout::LargeAllocation::State state);

}  // namespace cutriage::recording
