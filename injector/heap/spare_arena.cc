#include "injector/heap/spare_arena.h"

#include <atomic>
#include <cstdlib>
#include <cstring>

#include "injector/bulk.h"

namespace cutriage::injector::heap {
namespace {

// Each block has a header of one unit, which holds its size.
constexpr std::size_t unit = alignof(std::max_align_t);
constinit std::atomic<std::size_t> used = 0;
constinit bool serves_libc = false;

}  // namespace

constinit thread_local bool uses_spare_arena = false;
CUTRIAGE_BULK alignas(unit) constinit decltype(spare_arena) spare_arena{};

void probe_spare_arena() {
  // Calls the first malloc in the search order, which need not be ours. Around a direct call the
  // compiler would drop the scope, since it assumes that malloc reads no variable of ours.
  void* (*const volatile allocate)(std::size_t) = std::malloc;
  void* block = nullptr;
  {
    const SpareArenaScope spare;
    block = allocate(1);
  }
  serves_libc = is_spare(block);
  std::free(block);
}

bool spare_arena_serves_libc() { return serves_libc; }

void* allocate_spare(std::size_t size) {
  if (size > spare_arena.size()) return nullptr;
  const std::size_t room = ((size / unit) + 2) * unit;
  const std::size_t start = used.fetch_add(room);
  if (start + room > spare_arena.size()) return nullptr;
  std::memcpy(&spare_arena[start], &size, sizeof(size));
  return &spare_arena[start + unit];
}

std::size_t size_of_spare(const void* block) {
  std::size_t size = 0;
  std::memcpy(&size, static_cast<const std::byte*>(block) - unit, sizeof(size));
  return size;
}

}  // namespace cutriage::injector::heap
