// What lets a thread's malloc and free go straight to the job's allocator. All zero means that they
// may not, which is how a thread starts. Only the slow paths open a shortcut.
#pragma once

#include <cstdint>

namespace cutriage::injector::heap {

struct Shortcuts {
  std::uint64_t allowance;  // allocations of fewer bytes pass unsampled, and use it up
  void (*free)(void*);
};

inline constinit thread_local Shortcuts shortcuts{};

}  // namespace cutriage::injector::heap
