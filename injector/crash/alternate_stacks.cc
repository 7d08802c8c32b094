#include "injector/crash/alternate_stacks.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>

#include "injector/bulk.h"
#include "injector/crash/dispositions.h"
#include "injector/hook.h"
#include "injector/process_file.h"
#include "injector/stack_room.h"
#include "lib/stacks/architecture.h"

namespace cutriage::injector::crash {
namespace {

CUTRIAGE_NEXT(pthread_create);
CUTRIAGE_NEXT(sigaltstack);

// Generous, because Go runs its own handlers on this stack. Untouched pages cost no memory.
constexpr std::size_t stack_size = std::size_t{256} * 1024;

// Each stack takes two of the mappings that vm.max_map_count allows, as a thread's own stack does.
constexpr rlim_t most_stacks = 2048;

constinit bool started = false;
constinit std::atomic<rlim_t> stack_count = 0;
constinit pthread_key_t stack_key = 0;
constinit thread_local void* own_stack = nullptr;
// Set while own_stack holds the frame of a signal whose handler runs elsewhere or left by longjmp.
constinit thread_local bool is_withheld = false;

// For a thread that has been created and has not yet run.
struct ThreadStart {
  std::atomic<bool> is_taken;
  void* (*routine)(void*);
  void* argument;
  std::size_t stack_size;
  void* alternate_stack;
};
CUTRIAGE_BULK constinit std::array<ThreadStart, most_stacks> starts{};

std::size_t guard_size() { return getauxval(AT_PAGESZ); }

// Our stacks together may take a thousandth of RLIMIT_AS and of RLIMIT_DATA.
bool can_afford_stack() {
  rlim_t most = most_stacks;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0) most = std::min(most, limit.rlim_cur / 1024 / stack_size);
  }
  return stack_count < most;
}

void* map_stack() {
  const ErrnoKeeper errno_keeper;
  auto* mapping = static_cast<std::byte*>(
      map_memory(nullptr, guard_size() + stack_size, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1));
  if (mapping == nullptr) return nullptr;
  ++stack_count;
  syscall(SYS_mprotect, mapping, guard_size(), PROT_NONE);
  return mapping + guard_size();
}

void unmap_stack(void* stack) {
  --stack_count;
  munmap(static_cast<std::byte*>(stack) - guard_size(), guard_size() + stack_size);
}

// Does nothing if the program has installed an alternate stack of its own.
void install_own_stack() {
  stack_t current{};
  set_alternate_stack(nullptr, &current);
  if (own_stack == nullptr || is_withheld || (current.ss_flags & SS_DISABLE) == 0) return;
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

// The main thread's stack may grow up to RLIMIT_STACK, and has the program's name at its top.
void measure_main_stack() {
  constexpr rlim_t largest = rlim_t{1} << 30U;
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  set_own_stack(getauxval(AT_EXECFN), std::min(limit.rlim_cur, largest));
}

// Null if all are taken.
ThreadStart* claim_start() {
  const auto found =
      std::ranges::find_if(starts, [](ThreadStart& each) { return !each.is_taken.exchange(true); });
  return found == starts.end() ? nullptr : &*found;
}

void* run_thread(void* claimed) {
  ThreadStart& start = *static_cast<ThreadStart*>(claimed);
  const auto routine = start.routine;
  void* const argument = start.argument;
  set_own_stack(pthread_self(), start.stack_size);  // glibc keeps the descriptor at the top
  if (start.alternate_stack != nullptr) adopt_stack(start.alternate_stack);
  start.is_taken = false;
  return routine(argument);
}

bool is_on_own_stack(std::uint64_t address) {
  return own_stack != nullptr && address - reinterpret_cast<std::uint64_t>(own_stack) < stack_size;
}

struct Handover {
  void (*work)(void*);
  void* argument;
  sigset_t blocked;
};

// Turns our alternate stack off, or Linux would put another signal's frame on top of this signal's.
// Linux turns the stack on again when this signal returns.
void withhold_stack_and_work(void* handover_address) {
  const Handover& handover = *static_cast<const Handover*>(handover_address);
  const stack_t none{.ss_flags = SS_DISABLE};
  set_alternate_stack(&none, nullptr);
  is_withheld = true;
  pthread_sigmask(SIG_SETMASK, &handover.blocked, nullptr);
  handover.work(handover.argument);
  is_withheld = false;
}

}  // namespace

// An SA_ONSTACK handler stays on our stack after an overflow, and when the interrupted stack is a
// small one that the program made, such as a goroutine's.
void run_on_programs_stack(const ucontext_t& context, bool is_on_stack, void (*work)(void*),
                           void* argument) {
  if (!is_on_own_stack(reinterpret_cast<std::uint64_t>(__builtin_frame_address(0))))
    return work(argument);
  const std::uint64_t sp = stacks::registers_of(context).sp;
  if (is_on_own_stack(sp) || (is_on_stack && !has_stack_room(sp))) return work(argument);
  Handover handover{work, argument};
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &handover.blocked);
  const std::uint64_t top = (sp - stacks::architecture.red_zone) & ~std::uint64_t{15};
  stacks::cutriage_call_on_stack(&handover, withhold_stack_and_work,
                                 reinterpret_cast<std::byte*>(top));
}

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
  if (ThreadStart* start = started ? claim_start() : nullptr) {
    void* stack = can_afford_stack() ? map_stack() : nullptr;
    start->routine = routine;
    start->argument = argument;
    start->stack_size = stack_size_with(attributes);
    start->alternate_stack = stack;
    const int error = next_pthread_create(thread, attributes, run_thread, start);
    if (error == 0) return 0;
    start->is_taken = false;
    if (stack == nullptr) return error;
    unmap_stack(stack);
    if (error != EAGAIN) return error;  // else our stack may have taken the last address space
  }
  return next_pthread_create(thread, attributes, routine, argument);
}

// Hides our stack. Sanitizers and language runtimes would take it for their own, and unmap it.
CUTRIAGE_EXPORT int sigaltstack(const stack_t* stack, stack_t* previous) noexcept {
  const int result = next_sigaltstack(stack, previous);
  if (result == 0 && stack != nullptr && (stack->ss_flags & SS_DISABLE) == 0)
    keep_off_alternate_stacks();
  if (result != 0 || own_stack == nullptr) return result;
  if (previous != nullptr && previous->ss_sp == own_stack) *previous = {.ss_flags = SS_DISABLE};
  if (stack != nullptr && owns_process_state()) install_own_stack();
  return 0;
}

}  // namespace cutriage::injector::crash
