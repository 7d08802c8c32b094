// Memory for the few moments when we must call something that allocates, and the job's allocator
// cannot serve: before it has been found, from inside it, and after a crash. Signal-safe.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "injector/heap/shortcuts.h"

namespace cutriage::injector::heap {

extern constinit thread_local bool uses_spare_arena;
[[gnu::visibility(
    "hidden")]] extern constinit std::array<std::byte, std::size_t{256} * 1024> spare_arena;

// While a scope lives, this thread's allocations come from the arena and its frees do nothing.
class SpareArenaScope {
 public:
  SpareArenaScope() {
    uses_spare_arena = true;
    shortcuts = {};
  }
  SpareArenaScope(const SpareArenaScope&) = delete;
  SpareArenaScope& operator=(const SpareArenaScope&) = delete;
  ~SpareArenaScope() {
    shortcuts = closed_;
    uses_spare_arena = previous_;
  }

 private:
  bool previous_ = uses_spare_arena;
  Shortcuts closed_ = shortcuts;
};

inline bool is_spare(const void* block) {
  return reinterpret_cast<std::uintptr_t>(block) -
             reinterpret_cast<std::uintptr_t>(spare_arena.data()) <
         spare_arena.size();
}

// Call at start-up. An allocator that is linked into the program, or preloaded before us, gets the
// malloc calls of libc and the loader. After a crash we must then call nothing that allocates.
void probe_spare_arena();
bool spare_arena_serves_libc();

// Zeroed, and never reused. Null once the arena is used up.
void* allocate_spare(std::size_t size);
std::size_t size_of_spare(const void* block);

}  // namespace cutriage::injector::heap
