#include "injector/native_stack.h"

#include <unwind.h>

#include "recording/process_writer.h"

namespace cutriage::injector {
namespace {

using recording::layout::Stack;

struct Walk {
  Stack* stack;
  std::uint64_t caller;
  bool past_hook = false;
};

_Unwind_Reason_Code visit_frame(_Unwind_Context* frame, void* argument) {
  Walk& walk = *static_cast<Walk*>(argument);
  const std::uint64_t address = _Unwind_GetIP(frame);
  if (!walk.past_hook) {
    walk.past_hook = address == walk.caller;
  } else if (address != 0) {
    walk.stack->addresses[walk.stack->depth++] = address;
  }
  return walk.stack->depth < walk.stack->addresses.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
}

}  // namespace

void walk_from(const void* caller, const recording::layout::ModuleTable& modules, Stack& stack) {
  Walk walk{&stack, reinterpret_cast<std::uint64_t>(caller)};
  stack.addresses[stack.depth++] = walk.caller;
  // The unwinder allocates while it holds its lock, and would then wait for itself.
  const auto* unwinder =
      recording::module_at(modules, reinterpret_cast<std::uint64_t>(&_Unwind_Backtrace));
  if (unwinder != recording::module_at(modules, walk.caller)) _Unwind_Backtrace(visit_frame, &walk);
}

}  // namespace cutriage::injector
