// What a process file holds of the process's host memory.
#pragma once

#include <cstdint>

namespace cutriage::recording::layout {

struct HeapTable {
  std::uint64_t samples;
};

}  // namespace cutriage::recording::layout
