// The host memory of one process, by call site. Times are nanoseconds since the Unix epoch.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lib/recording/reader/field_reader.h"

namespace cutriage::recording {

namespace layout {
struct HeapTable;
}  // namespace layout

// heap_format.h explains the members.
struct HeapHolder {
  std::uint32_t site = 0;  // 0 for memory of unknown origin
  std::uint64_t bytes = 0;
  std::uint64_t unmeasured = 0;
  std::uint64_t blocks = 0;
  std::uint64_t peak_bytes = 0;
  std::uint64_t peak_blocks = 0;
  std::vector<std::uint64_t> history;  // bytes at each of Heap::moments
};

struct LargeAllocation {
  std::uint64_t time_ns = 0;
  std::uint64_t bytes = 0;
  std::uint32_t site = 0;
  int tid = 0;
  bool in_flight = false;
  bool live = false;
  std::optional<std::uint64_t> touched;  // at the last sample, if there was one
  std::uint64_t measured_ns = 0;         // of that sample
  std::string function;
};

struct Heap {
  std::vector<HeapHolder> holders;     // largest first, now or at the peak
  std::vector<std::uint64_t> moments;  // oldest first
  std::vector<LargeAllocation> large;  // oldest first
  std::uint64_t peak_ns = 0;
  std::uint64_t gone_ns = 0;
  std::uint64_t latest_ns = 0;
  std::uint32_t latest_site = 0;
  bool given_up = false;
};

Heap parse_heap(const layout::HeapTable& stored, WallClock wall_time);

// The call sites whose stacks are wanted.
std::vector<std::uint32_t> sites_of(const Heap& heap);

}  // namespace cutriage::recording
