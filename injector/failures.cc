#include "injector/failures.h"

#include <sys/resource.h>
#include <unwind.h>

#include "injector/heap/spare_arena.h"
#include "injector/modules.h"
#include "injector/process_file.h"
#include "injector/system_calls.h"
#include "recording/process_writer.h"

namespace cutriage::injector {
namespace {

using recording::layout::Failure;
using recording::layout::Stack;

constinit thread_local bool recording_failure = false;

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

void capture_stack(Stack& stack, recording::layout::ModuleTable& modules, const void* caller) {
  stack.module_generation = record_modules(modules);
  Walk walk{&stack, reinterpret_cast<std::uint64_t>(caller)};
  stack.addresses[stack.depth++] = walk.caller;
  // The unwinder allocates while it holds its lock, and would then wait for itself.
  const auto* unwinder =
      recording::module_at(modules, reinterpret_cast<std::uint64_t>(&_Unwind_Backtrace));
  if (unwinder != recording::module_at(modules, walk.caller)) _Unwind_Backtrace(visit_frame, &walk);
}

}  // namespace

Failure* record_failure(FailureLogOfFile log, const FailedCall& call) {
  if (recording_failure || !owns_process_state()) return nullptr;
  const ErrnoKeeper errno_keeper;
  const heap::SpareArenaScope spare_arena;  // the job's allocator may be the one calling us
  recording_failure = true;
  Failure* stored = nullptr;
  if (auto* file = process_file()) {
    Failure failure{.time_ns = now(),
                    .bytes = call.bytes,
                    .tid = thread_id(),
                    .error = call.error,
                    .runtime_version = call.runtime_version};
    rlimit limit{};
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
      failure.address_space_limit = limit.rlim_cur;
    }
    recording::store_text(failure.function, call.function);
    capture_stack(failure.stack, file->modules, call.caller);
    stored = &recording::append_failure(file->*log, failure);
  }
  recording_failure = false;
  return stored;
}

}  // namespace cutriage::injector
