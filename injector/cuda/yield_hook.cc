// NCCL's proxy thread spins on sched_yield for as long as a collective is stuck. Counting yields
// tells that thread from a working one, even where its stack cannot be sampled.

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>

#include "injector/cuda/state.h"
#include "injector/hook.h"
#include "injector/process_file.h"
#include "injector/system_calls.h"
#include "lib/recording/writer/process_writer.h"

namespace cutriage::injector::cuda {
namespace {

// A poll excuses a millisecond of CPU time, but a working thread may yield far more often.
constexpr unsigned yields_in_a_poll = 256;
// On a crowded CPU, yields are few and each costs more. There an unbroken run of them is a poll if
// it lasts this long, which excuses a fiftieth of a core.
constexpr std::uint64_t run_in_a_poll = 50 * millisecond;
constexpr std::uint64_t longest_gap_in_run = millisecond / yields_in_a_poll;

struct Yields {
  unsigned count = 0;
  std::uint64_t run_began = 0;
  std::uint64_t last_returned = 0;
};

constinit thread_local Yields yields;

int yield() { return static_cast<int>(syscall(SYS_sched_yield)); }

}  // namespace

CUTRIAGE_EXPORT int sched_yield() noexcept {
  if (thread.ring == nullptr) return yield();
  const bool goes_on = now() - yields.last_returned <= longest_gap_in_run;
  const int result = yield();
  const std::uint64_t returned = now();
  const bool is_long_run = goes_on && returned - yields.run_began >= run_in_a_poll;
  if (!goes_on || is_long_run) yields.run_began = returned;
  yields.last_returned = returned;
  if ((++yields.count % yields_in_a_poll == 0 || is_long_run) && owns_process_state()) {
    recording::publish(thread.ring->polls, thread.ring->polls + 1);
    yields.last_returned = now();  // a page of the recording may have faulted
  }
  return result;
}

}  // namespace cutriage::injector::cuda
