// What a process file holds about host memory. Each recorded block has a weight: the bytes that it
// stands for in the sample, which is its own size if it was certain to be recorded.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "lib/recording/format/fields.h"

namespace cutriage::recording::layout {

inline constexpr std::size_t heap_moments = 32;

// The live memory of one call site.
struct HeapHolder {
  std::uint32_t site;
  std::uint32_t records;     // live blocks that were recorded
  std::uint64_t bytes;       // of touched pages
  std::uint64_t unmeasured;  // bytes in blocks whose touched pages were never measured
  std::uint64_t blocks;
  std::uint64_t peak_bytes;  // at HeapTable::peak_ns
  std::uint64_t peak_blocks;
  std::array<std::uint32_t, heap_moments> history_kib;  // at each of HeapTable::moments
};

// A block that is large enough to be partly untouched.
struct WatchedBlock {
  std::uint64_t address;  // 0 for none
  std::uint64_t size;
  std::uint64_t weight;
  std::uint64_t touched;
  std::uint64_t placed_ns;    // when it got this address and size
  std::uint64_t measured_ns;  // 0 for never
  std::uint64_t allocation;   // the number of its LargeAllocation, or 0
  std::uint64_t holder;       // an index into HeapTable::holders
};

// The supervisor's measurement of a watched block. Void if it is older than the block's placed_ns.
struct OutsideMeasure {
  std::uint64_t time_ns;
  std::uint64_t touched;
};

struct LargeAllocation {
  enum State : std::uint8_t { in_flight, live, gone };
  std::uint64_t number;  // from 1; 0 while it is being written
  std::uint64_t time_ns;
  std::uint64_t bytes;
  std::uint32_t site;
  std::int32_t tid;
  std::uint64_t state;
  Text<16> function;
};

struct HeapTable {
  static constexpr std::size_t most_watched = 1024;
  std::uint32_t holder_count;
  std::uint32_t given_up;   // the accounts were dropped, and are out of date
  std::uint64_t gone_ns;    // when the supervisor noticed the process's end; written by it
  std::uint64_t peak_ns;    // when the process held the most, or was last refused memory
  std::uint64_t latest_ns;  // of the last allocation that was recorded, large or not
  std::uint64_t latest_site;
  std::array<std::uint64_t, heap_moments> moments;  // in no order; 0 for none
  std::array<LargeAllocation, 16> large;            // a ring
  std::array<WatchedBlock, most_watched> watched;
  std::array<OutsideMeasure, most_watched> outside;  // written by the supervisor
  std::array<HeapHolder, 2048> holders;              // index 0 has all blocks with no site
};

static_assert(sizeof(HeapTable) < std::size_t{512} * 1024);

}  // namespace cutriage::recording::layout
