// The malloc family and mmap. Each passes through, and records a refusal.

#include "injector/heap/hooks.h"

#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdarg>
#include <cstdlib>
#include <cstring>
#include <limits>

#include "injector/failures.h"
#include "injector/heap/spare_arena.h"
#include "injector/hook.h"
#include "injector/settings.h"

namespace cutriage::injector::heap {
namespace {

CUTRIAGE_NEXT(malloc);
CUTRIAGE_NEXT(calloc);
CUTRIAGE_NEXT(realloc);
CUTRIAGE_NEXT(free);
CUTRIAGE_NEXT(posix_memalign);
CUTRIAGE_NEXT(aligned_alloc);
CUTRIAGE_NEXT(memalign);
CUTRIAGE_NEXT(valloc);
CUTRIAGE_NEXT(pvalloc);
CUTRIAGE_NEXT(mmap);
CUTRIAGE_NEXT(mmap64);
CUTRIAGE_NEXT(mremap);

[[gnu::cold, gnu::noinline]] void record_refusal(const char* function, std::size_t bytes,
                                                 const void* caller) {
  if (!settings.heap || bytes == 0) return;
  record_failure(&recording::layout::ProcessFile::host_refusals,
                 {.function = function, .bytes = bytes, .error = ENOMEM, .caller = caller});
}

// Inlined so that the return address is the hook's. A null result can also mean a bad alignment.
[[gnu::always_inline]] inline void* watch(const char* function, std::size_t bytes, void* result,
                                          const void* refused = nullptr) {
  if (result == refused && errno == ENOMEM) [[unlikely]] {
    record_refusal(function, bytes, __builtin_return_address(0));
  }
  return result;
}

std::size_t product(std::size_t count, std::size_t size) {
  std::size_t bytes = 0;
  return __builtin_mul_overflow(count, size, &bytes) ? std::numeric_limits<std::size_t>::max()
                                                     : bytes;
}

void* reallocate_spare(void* block, std::size_t size) {
  if (block != nullptr && !is_spare(block)) return nullptr;  // only its allocator knows its size
  void* moved = uses_spare_arena ? allocate_spare(size) : next_malloc(size);
  if (moved != nullptr && block != nullptr) {
    std::memcpy(moved, block, std::min(size, size_of_spare(block)));
  }
  return moved;
}

}  // namespace

void resolve_allocator() {
  [](auto&... next) { (next.resolve(), ...); }(
      next_malloc, next_calloc, next_realloc, next_free, next_posix_memalign, next_aligned_alloc,
      next_memalign, next_valloc, next_pvalloc, next_mmap, next_mmap64, next_mremap);
}

void start_sampling() {}
void restart_sampling_in_child() {}

CUTRIAGE_EXPORT void* malloc(std::size_t size) noexcept {
  if (uses_spare_arena) [[unlikely]] {
    return allocate_spare(size);
  }
  return watch("malloc", size, next_malloc(size));
}

CUTRIAGE_EXPORT void* calloc(std::size_t count, std::size_t size) noexcept {
  if (uses_spare_arena) [[unlikely]] {
    return allocate_spare(product(count, size));
  }
  return watch("calloc", product(count, size), next_calloc(count, size));
}

// glibc's reallocarray, and the C++ runtime's operator new, come through these hooks.
CUTRIAGE_EXPORT void* realloc(void* block, std::size_t size) noexcept {
  if (uses_spare_arena || is_spare(block)) [[unlikely]] {
    return reallocate_spare(block, size);
  }
  return watch("realloc", size, next_realloc(block, size));
}

CUTRIAGE_EXPORT void free(void* block) noexcept {
  if (uses_spare_arena || is_spare(block)) [[unlikely]] {
    return;
  }
  next_free(block);
}

CUTRIAGE_EXPORT int posix_memalign(void** block, std::size_t alignment, std::size_t size) noexcept {
  const int error = next_posix_memalign(block, alignment, size);
  if (error == ENOMEM) record_refusal("posix_memalign", size, __builtin_return_address(0));
  return error;
}

CUTRIAGE_EXPORT void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return watch("aligned_alloc", size, next_aligned_alloc(alignment, size));
}

CUTRIAGE_EXPORT void* memalign(std::size_t alignment, std::size_t size) noexcept {
  return watch("memalign", size, next_memalign(alignment, size));
}

CUTRIAGE_EXPORT void* valloc(std::size_t size) noexcept {
  return watch("valloc", size, next_valloc(size));
}

CUTRIAGE_EXPORT void* pvalloc(std::size_t size) noexcept {
  return watch("pvalloc", size, next_pvalloc(size));
}

CUTRIAGE_EXPORT void* mmap(void* address, std::size_t size, int protection, int flags, int fd,
                           off_t offset) noexcept {
  return watch("mmap", size, next_mmap(address, size, protection, flags, fd, offset), MAP_FAILED);
}

CUTRIAGE_EXPORT void* mmap64(void* address, std::size_t size, int protection, int flags, int fd,
                             off64_t offset) noexcept {
  return watch("mmap", size, next_mmap64(address, size, protection, flags, fd, offset), MAP_FAILED);
}

CUTRIAGE_EXPORT void* mremap(void* address, std::size_t old_size, std::size_t size, int flags,
                             ...) noexcept {
  void* target = nullptr;
  if ((flags & ~MREMAP_MAYMOVE) != 0) {
    va_list arguments;
    va_start(arguments, flags);
    target = va_arg(arguments, void*);
    va_end(arguments);
  }
  void* result = next_mremap(address, old_size, size, flags, target);
  // Where it may not move, ENOMEM only says that the neighbouring addresses are taken.
  return (flags & MREMAP_MAYMOVE) != 0 ? watch("mremap", size, result, MAP_FAILED) : result;
}

}  // namespace cutriage::injector::heap
