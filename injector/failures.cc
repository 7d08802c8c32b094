#include "injector/failures.h"

#include <sys/resource.h>

#include "injector/call_stack.h"
#include "injector/heap/spare_arena.h"
#include "injector/process_file.h"
#include "injector/stack_room.h"
#include "injector/system_calls.h"
#include "lib/recording/writer/process_writer.h"

namespace cutriage::injector {
namespace {

using recording::layout::Failure;

constinit thread_local bool recording_failure = false;

}  // namespace

Failure* record_failure(FailureLogOfFile log, const FailedCall& call) {
  if (recording_failure || !owns_process_state()) return nullptr;
  const ErrnoKeeper errno_keeper;
  const heap::SpareArenaScope spare_arena;  // the job's allocator may be the one calling us
  recording_failure = true;
  Failure* stored = nullptr;
  with_stack_room([&] {
    auto* file = process_file();
    if (file == nullptr) return;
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
    capture_stack(failure.stack, *file, call.caller);
    stored = &recording::append_failure(file->*log, failure);
  });
  recording_failure = false;
  return stored;
}

}  // namespace cutriage::injector
