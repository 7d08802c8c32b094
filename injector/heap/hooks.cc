// The malloc family and mmap. Each passes through, and records a sample of what is allocated and
// every refusal.

#include "injector/heap/hooks.h"

#include <malloc.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdarg>
#include <cstdlib>
#include <cstring>
#include <limits>

#include "injector/failures.h"
#include "injector/heap/allocation.h"
#include "injector/heap/sampling.h"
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
CUTRIAGE_NEXT(munmap);

[[gnu::cold, gnu::noinline]] void record_refusal(const char* function, std::size_t bytes,
                                                 const void* caller) {
  if (!settings.heap || bytes == 0) return;
  record_failure(&recording::layout::ProcessFile::host_refusals,
                 {.function = function, .bytes = bytes, .error = ENOMEM, .caller = caller});
  note_refusal();
}

// A null result can also mean a bad alignment.
[[gnu::cold, gnu::noinline]] void* pass_failure(const char* function, std::size_t bytes,
                                                const void* caller, void* result) {
  if (errno == ENOMEM) record_refusal(function, bytes, caller);
  return result;
}

// Inlined so that the return address is the hook's.
[[gnu::always_inline]] inline void* watch(const char* function, std::size_t bytes, void* result,
                                          const void* refused = nullptr) {
  return result != refused ? result
                           : pass_failure(function, bytes, __builtin_return_address(0), result);
}

template <typename Call>
[[gnu::noinline]] void* sample(const Request& request, Call call) {
  Allocation allocation(request);
  void* result = call();
  allocation.finish(result == MAP_FAILED ? nullptr : result);
  return result;
}

template <typename Function, typename... Arguments>
[[gnu::noinline]] void* allocate_slowly(std::size_t size, const char* function, const void* caller,
                                        Function& next, Arguments... arguments) {
  const auto call = [&] { return next(arguments...); };
  void* result =
      uses_spare_arena || passes_unsampled(size) ? call() : sample({function, size, caller}, call);
  return result != nullptr ? result : pass_failure(function, size, caller, result);
}

template <typename Function, typename... Arguments>
[[gnu::always_inline]] inline void* allocate(const char* function, std::size_t size, Function& next,
                                             Arguments... arguments) {
  if (is_within_allowance(size)) return watch(function, size, next(arguments...));
  return allocate_slowly(size, function, __builtin_return_address(0), next, arguments...);
}

[[gnu::noinline]] void* malloc_slowly(std::size_t size, const void* caller) {
  if (uses_spare_arena) return allocate_spare(size);
  return allocate_slowly(size, "malloc", caller, next_malloc, size);
}

std::size_t whole_pages(std::size_t size) {
  const std::size_t page = getauxval(AT_PAGESZ);
  return size + (-size % page);
}

// Address space that cannot be written to is a reservation, and a file's pages are only a cache.
template <typename Function>
[[gnu::always_inline]] inline void* map(Function& next, void* address, std::size_t size,
                                        int protection, int flags, int fd, off64_t offset) {
  const auto call = [&] { return next(address, size, protection, flags, fd, offset); };
  const bool is_memory = (flags & MAP_ANONYMOUS) != 0 && (protection & PROT_WRITE) != 0;
  void* result = is_memory ? sample({.function = "mmap",
                                     .size = whole_pages(size),
                                     .caller = __builtin_return_address(0),
                                     .is_mapping = true},
                                    call)
                           : call();
  if (!is_memory && (flags & MAP_FIXED) != 0 && result != MAP_FAILED) {
    note_unmap(result, whole_pages(size));
  }
  return watch("mmap", size, result, MAP_FAILED);
}

[[gnu::noinline]] void free_slowly(void* block) {
  if (uses_spare_arena || is_spare(block)) return;
  if (shortcuts.free == nullptr) shortcuts.free = next_free.resolve();
  if (may_be_recorded(block)) note_free(block);
  next_free(block);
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
      next_memalign, next_valloc, next_pvalloc, next_mmap, next_mmap64, next_mremap, next_munmap);
}

// Each fast path then fits one cache line, which is worth 5% of a malloc and a free.
#define CUTRIAGE_HOT __attribute__((aligned(64)))

CUTRIAGE_EXPORT CUTRIAGE_HOT void* malloc(std::size_t size) noexcept {
  if (is_within_allowance(size)) [[likely]] {
    return watch("malloc", size, next_malloc(size));
  }
  return malloc_slowly(size, __builtin_return_address(0));
}

CUTRIAGE_EXPORT void* calloc(std::size_t count, std::size_t size) noexcept {
  if (uses_spare_arena) [[unlikely]] {
    return allocate_spare(product(count, size));
  }
  return allocate("calloc", product(count, size), next_calloc, count, size);
}

// glibc's reallocarray, and the C++ runtime's operator new, come through these hooks.
CUTRIAGE_EXPORT void* realloc(void* block, std::size_t size) noexcept {
  if (uses_spare_arena || is_spare(block)) [[unlikely]] {
    return reallocate_spare(block, size);
  }
  const auto call = [=] { return next_realloc(block, size); };
  if (!may_be_recorded(block) && passes_unsampled(size)) return watch("realloc", size, call());
  return watch("realloc", size,
               sample({.function = "realloc",
                       .size = size,
                       .caller = __builtin_return_address(0),
                       .has_content = block != nullptr,
                       .replaces = block},
                      call));
}

CUTRIAGE_EXPORT CUTRIAGE_HOT void free(void* block) noexcept {
  const auto pass_on = shortcuts.free;
  if (pass_on == nullptr || is_spare(block) || is_near_recorded(block)) [[unlikely]] {
    free_slowly(block);
  } else {
    pass_on(block);
  }
}

CUTRIAGE_EXPORT int posix_memalign(void** block, std::size_t alignment, std::size_t size) noexcept {
  int error = 0;
  const auto call = [&] {
    error = next_posix_memalign(block, alignment, size);
    return error == 0 ? *block : nullptr;
  };
  if (is_within_allowance(size) || uses_spare_arena || passes_unsampled(size)) {
    call();
  } else {
    sample({"posix_memalign", size, __builtin_return_address(0)}, call);
  }
  if (error == ENOMEM) record_refusal("posix_memalign", size, __builtin_return_address(0));
  return error;
}

CUTRIAGE_EXPORT void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return allocate("aligned_alloc", size, next_aligned_alloc, alignment, size);
}

CUTRIAGE_EXPORT void* memalign(std::size_t alignment, std::size_t size) noexcept {
  return allocate("memalign", size, next_memalign, alignment, size);
}

CUTRIAGE_EXPORT void* valloc(std::size_t size) noexcept {
  return allocate("valloc", size, next_valloc, size);
}

CUTRIAGE_EXPORT void* pvalloc(std::size_t size) noexcept {
  return allocate("pvalloc", size, next_pvalloc, size);
}

CUTRIAGE_EXPORT void* mmap(void* address, std::size_t size, int protection, int flags, int fd,
                           off_t offset) noexcept {
  return map(next_mmap, address, size, protection, flags, fd, offset);
}

CUTRIAGE_EXPORT void* mmap64(void* address, std::size_t size, int protection, int flags, int fd,
                             off64_t offset) noexcept {
  return map(next_mmap64, address, size, protection, flags, fd, offset);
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
  const auto call = [&] {
    void* moved = next_mremap(address, old_size, size, flags, target);
    if (moved != MAP_FAILED && old_size != 0) note_unmap(address, whole_pages(old_size));
    return moved;
  };
  // With an old size of 0 it maps the same pages a second time.
  void* result = old_size != 0 && is_anonymous_mapping(address)
                     ? sample({.function = "mremap",
                               .size = whole_pages(size),
                               .caller = __builtin_return_address(0),
                               .is_mapping = true,
                               .has_content = true},
                              call)
                     : call();
  // Without MREMAP_MAYMOVE, ENOMEM only says that the neighbouring addresses are taken.
  return (flags & MREMAP_MAYMOVE) != 0 ? watch("mremap", size, result, MAP_FAILED) : result;
}

CUTRIAGE_EXPORT int munmap(void* address, std::size_t size) noexcept {
  const auto start = reinterpret_cast<std::uintptr_t>(address);
  if (size != 0 && whole_pages(start) == start) note_unmap(address, whole_pages(size));
  return next_munmap(address, size);
}

}  // namespace cutriage::injector::heap
