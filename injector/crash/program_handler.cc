#include "injector/crash/program_handler.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstring>

#include "injector/crash/dispositions.h"
#include "injector/crash/exit_hooks.h"
#include "injector/own_address_space.h"
#include "injector/process_file.h"
#include "injector/system_calls.h"
#include "lib/stacks/architecture.h"

namespace cutriage::injector::crash {
namespace {

// The faults of the latest handlers that this thread entered. Each lives in a frame of
// run_program_handler, which may be gone.
constinit thread_local std::array<const Fault*, 4> entered{};
constinit thread_local unsigned entered_count = 0;

// A copy of the latest fault that went to a handler, for use once the handler's frame is gone.
struct Remembered {
  std::atomic<bool> busy = false;
  std::uint64_t time = 0;  // 0 once the handler has dealt with the fault
  siginfo_t info{};
  ucontext_t context{};
  Fault fault{};
};
constinit Remembered remembered;

void remember(const Fault& fault) {
  if (!owns_process_state() || remembered.busy.exchange(true)) return;
  remembered.time = now();
  remembered.info = *fault.info;
  // Linux's context ends earlier than libc's type.
  std::memcpy(&remembered.context, fault.context,
              offsetof(ucontext_t, uc_mcontext) + sizeof(mcontext_t));
  remembered.fault = {fault.tid, &remembered.info, &remembered.context};
  remembered.busy = false;
}

void forget_if_handled(const Fault& fault) {
  const ErrnoKeeper errno_keeper;
  if (!program_handles(fault.info->si_signo) || remembered.busy.exchange(true)) return;
  if (remembered.fault.tid == fault.tid) remembered.time = 0;
  remembered.busy = false;
}

bool is_frame_of(const stacks::FrameWalker& walker, const OwnAddressSpace& space,
                 const void* function) {
  return space.function_at(walker.return_address() - 1) ==
         reinterpret_cast<std::uint64_t>(function);
}

}  // namespace

[[gnu::noinline]] void run_program_handler(const struct sigaction& action, const Fault& fault) {
  const Fault in_this_frame = fault;
  const unsigned outer_count = entered_count++;
  entered[outer_count % entered.size()] = &in_this_frame;
  remember(fault);
  if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(fault.info->si_signo, fault.info, fault.context);
  } else {
    action.sa_handler(fault.info->si_signo);
  }
  entered_count = outer_count;
  forget_if_handled(in_this_frame);
}

const Fault* fault_being_handled() {
  if (entered_count == 0) return nullptr;
  constexpr int deepest_handler = 512;
  const OwnAddressSpace space;
  stacks::FrameWalker walker(registers_of_caller(), stacks::FrameWalker::in_call, space);
  const Fault* outermost = nullptr;
  for (int depth = 0; depth < deepest_handler && outermost != entered[0]; ++depth) {
    const bool is_ours =
        is_frame_of(walker, space, reinterpret_cast<const void*>(&run_program_handler));
    const std::uint64_t bottom = walker.stack_pointer();
    if (!walker.step()) break;
    for (const Fault* fault : entered) {
      const auto address = reinterpret_cast<std::uint64_t>(fault);
      if (is_ours && bottom <= address && address < walker.stack_pointer()) outermost = fault;
    }
  }
  return outermost;
}

const Fault* fault_raised_again_by(const Fault& fault) {
  constexpr std::uint64_t longest_handler = 30 * second;
  if (!was_sent(*fault.info) || fault.info->si_pid != getpid()) return nullptr;
  // Never unlocked: the copy must stay as it is while the process ends.
  if (!wait_until(10 * millisecond, [] { return !remembered.busy.exchange(true); })) return nullptr;
  if (remembered.time == 0 || now() - remembered.time > longest_handler ||
      remembered.info.si_signo != fault.info->si_signo) {
    return nullptr;
  }
  const bool follows =
      remembered.fault.tid == fault.tid
          ? stacks::registers_of(remembered.context).pc == stacks::registers_of(*fault.context).pc
          : fault.info->si_code == SI_USER;
  return follows ? &remembered.fault : nullptr;
}

bool is_inside_abort(const Fault& fault) {
  const ErrnoKeeper errno_keeper;
  constexpr int deepest_abort = 8;  // from the system call
  const OwnAddressSpace space;
  stacks::FrameWalker walker(stacks::registers_of(*fault.context), stacks::FrameWalker::interrupted,
                             space);
  for (int depth = 0; depth < deepest_abort; ++depth) {
    if (is_frame_of(walker, space, real_abort())) return true;
    if (!walker.step()) break;
  }
  return false;
}

}  // namespace cutriage::injector::crash
