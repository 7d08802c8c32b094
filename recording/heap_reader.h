// The host memory of one process, by call site.
#pragma once

#include <cstdint>
#include <vector>

#include "recording/field_reader.h"

namespace cutriage::recording {

namespace layout {
struct HeapTable;
}  // namespace layout

struct Heap {};

Heap parse_heap(const layout::HeapTable& stored, WallClock wall_time);

// The call sites whose stacks are wanted.
std::vector<std::uint32_t> sites_of(const Heap& heap);

}  // namespace cutriage::recording
