#include "injector/heap/allocation_site.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <atomic>
#include <cstddef>
#include <span>

#include "injector/call_stack.h"
#include "injector/heap/timed_lock.h"
#include "injector/hook.h"
#include "injector/system_calls.h"

namespace cutriage::injector::heap {
namespace {

// After this many timeouts in a row, the loader's lock is only tried, and no longer waited for.
constexpr int most_misses = 16;

constinit pthread_mutex_t* loader_lock = nullptr;
// Nsight Systems redirects a library's imports to its tracer, and allocates while it holds the
// tracer's lock. A call through an import would deadlock, so these two are resolved beforehand.
CUTRIAGE_NEXT(pthread_mutex_trylock);
CUTRIAGE_NEXT(pthread_mutex_unlock);
constinit TimedLock unwinding;
constinit std::atomic<bool> stuck = false;
constinit int misses = 0;

// The last of the recursive mutexes in `memory` that this thread holds once.
pthread_mutex_t* held_mutex_in(std::span<std::byte> memory) {
  const pid_t self = thread_id();
  pthread_mutex_t* found = nullptr;
  for (std::size_t at = 0; at + sizeof(pthread_mutex_t) <= memory.size();
       at += alignof(pthread_mutex_t)) {
    auto* mutex = reinterpret_cast<pthread_mutex_t*>(&memory[at]);
    const auto& state = mutex->__data;
    if (state.__owner == self && state.__count == 1 && state.__kind == PTHREAD_MUTEX_RECURSIVE) {
      found = mutex;
    }
  }
  return found;
}

bool take_loader_lock() {
  if (loader_lock == nullptr) return true;
  const bool taken = wait_until(misses < most_misses ? 5 * millisecond : 0,
                                [] { return next_pthread_mutex_trylock(loader_lock) == 0; });
  misses = taken ? 0 : misses + static_cast<int>(misses < most_misses);
  return taken;
}

}  // namespace

// glibc has no trylock for the loader's lock. That lock is the mutex in _rtld_global that is held
// during a dl_iterate_phdr callback, and not after it.
void find_loader_lock() {
  next_pthread_mutex_trylock.resolve();
  next_pthread_mutex_unlock.resolve();
  void* const state = dlsym(RTLD_DEFAULT, "_rtld_global");
  Dl_info place{};
  void* symbol = nullptr;
  if (state == nullptr || dladdr1(state, &place, &symbol, RTLD_DL_SYMENT) == 0 ||
      symbol == nullptr) {
    return;
  }
  std::span memory(static_cast<std::byte*>(state), static_cast<ElfW(Sym)*>(symbol)->st_size);
  dl_iterate_phdr(
      [](dl_phdr_info* /*info*/, std::size_t /*size*/, void* argument) {
        loader_lock = held_mutex_in(*static_cast<std::span<std::byte>*>(argument));
        return 1;
      },
      &memory);
  if (loader_lock != nullptr && loader_lock->__data.__count != 0) loader_lock = nullptr;
}

std::uint32_t allocation_site(recording::layout::ProcessFile& file, const void* caller) {
  if (!hold_off_unwinding()) return 0;
  std::uint32_t site = 0;
  if (take_loader_lock()) {
    site = record_site(file, caller);
    if (loader_lock != nullptr) next_pthread_mutex_unlock(loader_lock);
  }
  resume_unwinding();
  return site;
}

bool hold_off_unwinding() {
  if (stuck) return false;
  const bool taken = unwinding.take();
  stuck = !taken;
  return taken;
}

void resume_unwinding() {
  stuck = false;
  unwinding.release();
}

}  // namespace cutriage::injector::heap
