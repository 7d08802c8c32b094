#include "injector/crash/alternate_stacks.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>

#include "injector/hook.h"
#include "injector/process_file.h"
#include "injector/stack_room.h"

namespace cutriage::injector::crash {
namespace {

CUTRIAGE_NEXT(pthread_create);
CUTRIAGE_NEXT(sigaltstack);

// Generous, because the program's own handlers run here too. Untouched pages cost no memory.
constexpr std::size_t stack_size = std::size_t{256} * 1024;

constinit bool started = false;
constinit pthread_key_t stack_key = 0;
constinit thread_local void* own_stack = nullptr;

struct ThreadStart {
  void* (*routine)(void*);
  void* argument;
  std::size_t stack_size;
};

std::size_t guard_size() { return getauxval(AT_PAGESZ); }

void* map_stack() {
  const ErrnoKeeper errno_keeper;
  auto* mapping = static_cast<std::byte*>(
      map_memory(nullptr, guard_size() + stack_size, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1));
  if (mapping == nullptr) return nullptr;
  syscall(SYS_mprotect, mapping, guard_size(), PROT_NONE);
  return mapping + guard_size();
}

void unmap_stack(void* stack) {
  munmap(static_cast<std::byte*>(stack) - guard_size(), guard_size() + stack_size);
}

// Unless the program has one of its own.
void install_own_stack() {
  stack_t current{};
  set_alternate_stack(nullptr, &current);
  if (own_stack == nullptr || (current.ss_flags & SS_DISABLE) == 0) return;
  const stack_t stack{.ss_sp = own_stack, .ss_size = stack_size};
  set_alternate_stack(&stack, nullptr);
}

void remove_own_stack(void* stack) {
  stack_t current{};
  set_alternate_stack(nullptr, &current);
  const stack_t none{.ss_flags = SS_DISABLE};
  if (current.ss_sp == stack && set_alternate_stack(&none, nullptr) != 0) return;
  own_stack = nullptr;
  set_spare_stack({});
  unmap_stack(stack);
}

void adopt_stack(void* stack) {
  own_stack = stack;
  set_spare_stack({static_cast<std::byte*>(stack), stack_size});
  pthread_setspecific(stack_key, stack);
  install_own_stack();
}

std::size_t stack_size_with(const pthread_attr_t* attributes) {
  pthread_attr_t defaults;
  pthread_attr_init(&defaults);
  std::size_t size = 0;
  pthread_attr_getstacksize(attributes != nullptr ? attributes : &defaults, &size);
  return size;
}

// The main thread's may grow up to its limit, and starts with the name of the program.
void measure_main_stack() {
  constexpr rlim_t largest = rlim_t{1} << 30U;
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  set_own_stack(getauxval(AT_EXECFN), std::min(limit.rlim_cur, largest));
}

// The new thread finds its routine at the bottom of its alternate stack.
void* run_thread(void* stack) {
  const ThreadStart start = *static_cast<const ThreadStart*>(stack);
  set_own_stack(pthread_self(), start.stack_size);  // glibc keeps the descriptor at the top
  adopt_stack(stack);
  return start.routine(start.argument);
}

}  // namespace

int set_alternate_stack(const stack_t* stack, stack_t* previous) {
  return static_cast<int>(syscall(SYS_sigaltstack, stack, previous));
}

void resolve_thread_functions() {
  next_pthread_create.resolve();
  next_sigaltstack.resolve();
}

void start_alternate_stacks() {
  measure_main_stack();
  started = pthread_key_create(&stack_key, remove_own_stack) == 0;
  if (void* stack = started ? map_stack() : nullptr) adopt_stack(stack);
}

CUTRIAGE_EXPORT int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                                   void* (*routine)(void*), void* argument) noexcept {
  if (void* stack = started ? map_stack() : nullptr) {
    *static_cast<ThreadStart*>(stack) = {routine, argument, stack_size_with(attributes)};
    const int error = next_pthread_create(thread, attributes, run_thread, stack);
    if (error == 0) return 0;
    unmap_stack(stack);
    if (error != EAGAIN) return error;  // else our stack may have taken the last address space
  }
  return next_pthread_create(thread, attributes, routine, argument);
}

// Ours stays hidden. Sanitizers and language runtimes would take it for theirs, and unmap it.
CUTRIAGE_EXPORT int sigaltstack(const stack_t* stack, stack_t* previous) noexcept {
  const int result = next_sigaltstack(stack, previous);
  if (result != 0 || own_stack == nullptr) return result;
  if (previous != nullptr && previous->ss_sp == own_stack) *previous = {.ss_flags = SS_DISABLE};
  if (stack != nullptr && owns_process_state()) install_own_stack();
  return 0;
}

}  // namespace cutriage::injector::crash
