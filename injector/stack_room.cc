#include "injector/stack_room.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>

#include "injector/bulk.h"
#include "injector/system_calls.h"
#include "lib/stacks/architecture.h"

namespace cutriage::injector {
namespace {

constexpr std::uint64_t ample_room = std::uint64_t{32} * 1024;

struct Range {
  std::uint64_t start = 0;
  std::uint64_t size = 0;

  [[nodiscard]] bool holds(std::uint64_t address) const { return address - start < size; }
};

constinit std::atomic<bool> has_started = false;  // else no thread's room is known
constinit thread_local Range with_room;
constinit thread_local Range spare;

CUTRIAGE_BULK alignas(16) constinit std::array<std::byte, std::size_t{128} * 1024> shared_stack{};
constinit std::atomic<bool> is_shared_stack_taken = false;

bool is_on_shared_stack(std::uint64_t address) {
  return Range{reinterpret_cast<std::uint64_t>(shared_stack.data()), shared_stack.size()}.holds(
      address);
}

// Blocks signals, since the job's handlers must not run on an unknown stack: a garbage collector
// would scan from there. The spare stack's top half is left to a handler that has switched away.
[[gnu::noinline]] void run_on_spare_stack(void (*work)(void*), void* argument) {
  sigset_t blocked;
  sigset_t previous;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &previous);
  if (spare.size != 0) {
    stacks::cutriage_call_on_stack(argument, work,
                                   reinterpret_cast<std::byte*>(spare.start + (spare.size / 2)));
  } else if (wait_until(100 * millisecond, [] { return !is_shared_stack_taken.exchange(true); })) {
    stacks::cutriage_call_on_stack(argument, work, shared_stack.data() + shared_stack.size());
    is_shared_stack_taken = false;
  } else {
    work(argument);
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

}  // namespace

void set_own_stack(std::uint64_t top, std::uint64_t size) {
  const std::uint64_t room = size - std::min(size, ample_room);
  with_room = {top - room, room};
  has_started = true;
}

void set_spare_stack(std::span<std::byte> stack) {
  spare = {reinterpret_cast<std::uint64_t>(stack.data()), stack.size()};
}

bool has_stack_room(std::uint64_t address) { return with_room.holds(address); }

void release_shared_stack() { is_shared_stack_taken = false; }

void run_with_stack_room(void (*work)(void*), void* argument) {
  const auto here = reinterpret_cast<std::uint64_t>(__builtin_frame_address(0));
  if (with_room.holds(here) || !has_started || spare.holds(here) || is_on_shared_stack(here)) {
    work(argument);
  } else {
    run_on_spare_stack(work, argument);
  }
}

}  // namespace cutriage::injector
