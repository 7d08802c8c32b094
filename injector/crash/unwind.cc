#include "injector/crash/unwind.h"

#include <link.h>

#include <algorithm>
#include <span>

#include "injector/crash/guard.h"
#include "injector/crash/library_unwinders.h"
#include "injector/own_address_space.h"
#include "injector/system_calls.h"
#include "lib/recording/writer/process_writer.h"
#include "lib/stacks/frame_chain.h"

namespace cutriage::injector::crash {
namespace {

using recording::layout::ModuleTable;
using recording::layout::Stack;

// How far a walk can be believed: up to its last address inside a module.
std::uint32_t known_depth(const Stack& stack, const ModuleTable& modules) {
  std::uint32_t depth = stack.depth;
  while (depth > 1 && recording::module_at(modules, stack.addresses[depth - 1]) == nullptr) --depth;
  return depth;
}

// A dlopen in the midst of another fails one of the loader's assertions, which exits with 127.
bool is_loader_busy(const Stack& stack, const ModuleTable& modules) {
  const auto* loader = recording::module_at(modules, _r_debug.r_brk);
  const auto is_in_loader = [&](std::uint64_t address) {
    return loader != nullptr && loader->start <= address && address < loader->end;
  };
  return _r_debug.r_state != r_debug::RT_CONSISTENT ||
         std::ranges::any_of(std::span(stack.addresses).first(stack.depth), is_in_loader);
}

Stack best_walk(ucontext_t& context, const ModuleTable& modules) {
  Stack best{};
  const auto attempt = [&](auto walk) {
    Stack stack{};
    run_guarded([&] { walk(context, stack); });
    stack.depth = known_depth(stack, modules);
    if (stack.depth > best.depth) best = stack;
  };
  // Of equally long walks the first is kept. Without tables, libunwind may put a stale address in
  // the place of a caller.
  attempt([&](const ucontext_t& start, Stack& stack) {
    stack.depth =
        stacks::walk_frames(stacks::registers_of(start), OwnAddressSpace(modules), stack.addresses);
  });
  if (!is_loader_busy(best, modules))
    attempt([&](ucontext_t& start, Stack& stack) { walk_with_libunwind(start, modules, stack); });
  attempt(walk_with_boost);
  return best;
}

}  // namespace

void unwind_in_place(const Fault& fault, const ModuleTable& modules, Stack& stack) {
  const stacks::Registers registers = stacks::registers_of(*fault.context);
  stack.addresses[0] = registers.pc;
  stack.depth = 1;

  // After a call to where there is no code, unwinders stop or skip the caller. So they start from
  // the call instruction instead.
  std::optional<stacks::Registers> caller;
  if (fault.info->si_signo == SIGSEGV && !was_sent(*fault.info) &&
      reinterpret_cast<std::uint64_t>(fault.info->si_addr) == registers.pc) {
    caller = stacks::architecture.undo_call(registers, OwnAddressSpace(modules));
  }
  if (caller && recording::module_at(modules, caller->pc) != nullptr) {
    push(stack, caller->pc);
    --caller->pc;
    stacks::move_to(*fault.context, *caller);
  }
  const Stack walked = best_walk(*fault.context, modules);
  stacks::move_to(*fault.context, registers);
  for (std::uint32_t i = 1; i < walked.depth; ++i) push(stack, walked.addresses[i]);
}

bool stack_has_room(const ucontext_t& context) {
  constexpr std::uint64_t smallest_signal_frame = 1024;
  return is_readable(stacks::registers_of(context).sp - stacks::architecture.red_zone -
                     smallest_signal_frame);
}

}  // namespace cutriage::injector::crash
