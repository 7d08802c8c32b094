// What every hook needs: a way to be exported, and a way to call the function that it wraps.
#pragma once

#include <dlfcn.h>

#include <atomic>

#include "injector/heap/spare_arena.h"
#include "injector/system_calls.h"

#define CUTRIAGE_EXPORT extern "C" __attribute__((visibility("default")))

// Declares next_<name>, with the type of the real declaration.
#define CUTRIAGE_NEXT(name) constinit ::cutriage::injector::Next next_##name(&::name, #name)

namespace cutriage::injector {

// The definition after ours in the search order. It is looked up on first use, which is not
// signal-safe: call resolve() at start-up for a function that a handler may call.
template <typename Pointer>
class Next {
 public:
  constexpr Next(Pointer /*declaration*/, const char* name) : name_(name) {}

  Pointer resolve() {
    const Pointer known = function_.load(std::memory_order_relaxed);
    return known != nullptr ? known : look_up();
  }

  template <typename... Arguments>
  auto operator()(Arguments... arguments) {
    const Pointer known = function_.load(std::memory_order_relaxed);
    return known != nullptr ? known(arguments...) : call_first(arguments...);
  }

 private:
  // Out of line, so that a hook need not save its arguments for it.
  template <typename... Arguments>
  [[gnu::cold, gnu::noinline]] auto call_first(Arguments... arguments) {
    return look_up()(arguments...);
  }

  [[gnu::noinline]] Pointer look_up() {
    const ErrnoKeeper errno_keeper;
    const heap::SpareArenaScope spare_arena;  // dlsym may allocate, even to find malloc
    const auto found = reinterpret_cast<Pointer>(dlsym(RTLD_NEXT, name_));
    function_.store(found, std::memory_order_relaxed);
    return found;
  }

  const char* name_;
  std::atomic<Pointer> function_{nullptr};
};

}  // namespace cutriage::injector
