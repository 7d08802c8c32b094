// NCCL's proxy thread spins on sched_yield for as long as a collective is stuck. Counting yields
// tells that thread from a working one, even where its stack cannot be sampled.

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "injector/cuda/state.h"
#include "injector/hook.h"
#include "injector/process_file.h"
#include "lib/recording/writer/process_writer.h"

namespace cutriage::injector::cuda {
namespace {

// One poll a millisecond counts as waiting, but a working thread may yield far more often.
constexpr unsigned yields_in_a_poll = 256;

constinit thread_local unsigned yields = 0;

}  // namespace

CUTRIAGE_EXPORT int sched_yield() noexcept {
  if (thread.ring != nullptr && ++yields % yields_in_a_poll == 0 && owns_process_state())
    recording::publish(thread.ring->polls, thread.ring->polls + 1);
  return static_cast<int>(syscall(SYS_sched_yield));
}

}  // namespace cutriage::injector::cuda
