#include "injector/stack_room.h"

#include <pthread.h>

#include <algorithm>
#include <csignal>

#include "stacks/architecture.h"

namespace cutriage::injector {
namespace {

constexpr std::uint64_t ample_room = std::uint64_t{32} * 1024;

struct Range {
  std::uint64_t start = 0;
  std::uint64_t size = 0;

  [[nodiscard]] bool holds(std::uint64_t address) const { return address - start < size; }
};

constinit thread_local Range with_room;
constinit thread_local Range spare;

// The job's handlers must not find themselves on a stack that they do not know: a garbage
// collector's would scan from there. The top half is left to a handler that has switched away.
[[gnu::noinline]] void run_on_spare_stack(void (*work)(void*), void* argument) {
  sigset_t blocked;
  sigset_t previous;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &previous);
  stacks::cutriage_call_on_stack(argument, work,
                                 reinterpret_cast<std::byte*>(spare.start + (spare.size / 2)));
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

}  // namespace

void set_own_stack(std::uint64_t top, std::uint64_t size) {
  const std::uint64_t room = size - std::min(size, ample_room);
  with_room = {top - room, room};
}

void set_spare_stack(std::span<std::byte> stack) {
  spare = {reinterpret_cast<std::uint64_t>(stack.data()), stack.size()};
}

void run_with_stack_room(void (*work)(void*), void* argument) {
  const auto here = reinterpret_cast<std::uint64_t>(__builtin_frame_address(0));
  if (with_room.holds(here) || spare.size == 0 || spare.holds(here)) {
    work(argument);
  } else {
    run_on_spare_stack(work, argument);
  }
}

}  // namespace cutriage::injector
