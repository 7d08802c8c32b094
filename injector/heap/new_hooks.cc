#include "injector/heap/new_hooks.h"

#include <dlfcn.h>

#include <array>
#include <cstddef>
#include <utility>

#include "injector/heap/allocation.h"
#include "injector/heap/sampling.h"
#include "injector/heap/spare_arena.h"

namespace cutriage::injector::heap {
namespace {

// Each form of new and delete has up to two more word-sized arguments: size, alignment or nothrow.
using Word = std::uintptr_t;

constexpr std::array new_names{"_Znwm",
                               "_Znam",
                               "_ZnwmRKSt9nothrow_t",
                               "_ZnamRKSt9nothrow_t",
                               "_ZnwmSt11align_val_t",
                               "_ZnamSt11align_val_t",
                               "_ZnwmSt11align_val_tRKSt9nothrow_t",
                               "_ZnamSt11align_val_tRKSt9nothrow_t"};
constexpr std::array delete_names{"_ZdlPv",
                                  "_ZdaPv",
                                  "_ZdlPvm",
                                  "_ZdaPvm",
                                  "_ZdlPvRKSt9nothrow_t",
                                  "_ZdaPvRKSt9nothrow_t",
                                  "_ZdlPvSt11align_val_t",
                                  "_ZdaPvSt11align_val_t",
                                  "_ZdlPvmSt11align_val_t",
                                  "_ZdaPvmSt11align_val_t",
                                  "_ZdlPvSt11align_val_tRKSt9nothrow_t",
                                  "_ZdaPvSt11align_val_tRKSt9nothrow_t"};

using New = void* (*)(std::size_t, Word, Word);
using Delete = void (*)(void*, Word, Word);

constinit std::array<New, new_names.size()> next_new{};
constinit std::array<Delete, delete_names.size()> next_delete{};

// std::bad_alloc passes through, since nothing here needs cleaning up.
[[gnu::noinline]] void* sampled_new(New next, std::size_t size, Word second, Word third,
                                    const void* caller) {
  if (uses_spare_arena || passes_unsampled(size)) {
    void* block = next(size, second, third);
    asm volatile("" ::: "memory");  // see new_hook
    return block;
  }
  Allocation allocation({"new", size, caller});
  void* block = next(size, second, third);
  allocation.finish(block);
  return block;
}

// Must not tail-call: the allocator's own tail call to malloc would then seem to come from the job.
template <std::size_t Form>
void* new_hook(std::size_t size, Word second, Word third) {
  void* block = is_within_allowance(size)
                    ? next_new[Form](size, second, third)
                    : sampled_new(next_new[Form], size, second, third, __builtin_return_address(0));
  asm volatile("" ::: "memory");
  return block;
}

template <std::size_t Form>
void delete_hook(void* block, Word second, Word third) {
  if (may_be_recorded(block)) [[unlikely]] {
    note_free(block);
  }
  next_delete[Form](block, second, third);
}

template <typename Function, std::size_t Count>
bool hook(const Extent& allocator, const std::array<const char*, Count>& names,
          const std::array<Function, Count>& hooks, std::array<Function, Count>& next) {
  std::array<Redirection, Count> redirections{};
  std::size_t count = 0;
  for (std::size_t form = 0; form < Count; ++form) {
    void* original = dlsym(RTLD_NEXT, names[form]);
    if (!allocator.holds(original)) continue;
    next[form] = reinterpret_cast<Function>(original);
    redirections[count++] = {names[form], original, reinterpret_cast<const void*>(hooks[form])};
  }
  return redirect({redirections.data(), count});
}

template <std::size_t... Forms>
constexpr auto new_hooks(std::index_sequence<Forms...> /*forms*/) {
  return std::array{new_hook<Forms>...};
}

template <std::size_t... Forms>
constexpr auto delete_hooks(std::index_sequence<Forms...> /*forms*/) {
  return std::array{delete_hook<Forms>...};
}

}  // namespace

// Hooks new only if delete could be hooked: otherwise every block would look like a leak.
void hook_new_in(const Extent& allocator) {
  if (hook(allocator, delete_names, delete_hooks(std::make_index_sequence<delete_names.size()>()),
           next_delete)) {
    hook(allocator, new_names, new_hooks(std::make_index_sequence<new_names.size()>()), next_new);
  }
}

}  // namespace cutriage::injector::heap
