#include "recording/heap_reader.h"

namespace cutriage::recording {

Heap parse_heap(const layout::HeapTable& /*stored*/, WallClock /*wall_time*/) { return {}; }

std::vector<std::uint32_t> sites_of(const Heap& /*heap*/) { return {}; }

}  // namespace cutriage::recording
