#include "injector/tensors/tracking.h"

#include <atomic>

#include "injector/python/fingerprint.h"
#include "injector/settings.h"
#include "injector/stack_room.h"
#include "injector/system_calls.h"
#include "injector/tensors/holders.h"
#include "injector/tensors/torch.h"

namespace cutriage::injector::tensors {
namespace {

using recording::TensorPool;

enum class Tracking : std::uint8_t { not_begun, tensorflow, pytorch, beginning, off };
constinit std::atomic<Tracking> tracking = Tracking::not_begun;

Tracking tracking_of(TensorPool pool) {
  return pool == TensorPool::pytorch ? Tracking::pytorch : Tracking::tensorflow;
}

[[gnu::noinline]] void begin_tracking(Tracking before, TensorPool pool) {
  const ErrnoKeeper errno_keeper;
  if (!settings.tensors || !tracking.compare_exchange_strong(before, Tracking::beginning)) return;
  bool works = false;
  with_stack_room([&] {
    works = cuda::start_thread() && python::has_call_sites();
    if (works && pool == TensorPool::pytorch) find_torch_functions();
  });
  if (works) {
    const cuda::StateLock lock;
    if (before != Tracking::not_begun) forget_blocks();
    table().pool = pool;
  }
  tracking = works ? tracking_of(pool) : Tracking::off;
}

[[gnu::noinline]] bool start_own_thread() {
  const ErrnoKeeper errno_keeper;
  return cuda::start_thread();
}

}  // namespace

bool is_tracking(TensorPool pool) {
  return tracking.load(std::memory_order_acquire) == tracking_of(pool);
}

// What Python frees as it shuts down is left in the accounts, which so show how the job ended.
bool can_track(TensorPool pool) {
  return is_tracking(pool) && !cuda::thread.wants_lock &&
         (cuda::thread.file != nullptr || start_own_thread()) && !python::is_finalizing();
}

bool can_track_on(std::uint8_t device, TensorPool pool) {
  const Tracking before = tracking.load(std::memory_order_relaxed);
  if (before < tracking_of(pool) && !cuda::thread.wants_lock) begin_tracking(before, pool);
  return can_track(pool) && device < table().devices.size();
}

// CUDA does not work in the child of a process that used it, so nothing is left to follow.
void restart_tracking_in_child() {
  if (tracking != Tracking::not_begun) tracking = Tracking::off;
}

}  // namespace cutriage::injector::tensors
