#include "injector/cuda/state.h"

#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <cerrno>
#include <utility>

#include "injector/cuda/blocks.h"
#include "injector/cuda/graphs.h"
#include "injector/cuda/kernels.h"
#include "injector/cuda/launch_sites.h"
#include "injector/cuda/profilers.h"
#include "injector/cuda/real_functions.h"
#include "injector/cuda/streams.h"
#include "injector/cuda/surroundings.h"
#include "injector/modules.h"
#include "injector/process_file.h"
#include "injector/settings.h"
#include "injector/stack_room.h"
#include "injector/system_calls.h"
#include "lib/recording/writer/process_writer.h"

namespace cutriage::injector::cuda {
namespace {

constinit pthread_key_t ring_key = 0;
constinit bool is_state_locked = false;

void release_ring(void* /*key_value*/) {
  if (thread.ring != nullptr) recording::release_ring(*thread.ring);
  thread.ring = nullptr;
}

}  // namespace

constinit thread_local ThreadState thread;

bool start_thread() {
  if (thread.file != nullptr) return true;
  thread.file = process_file();
  if (thread.file == nullptr) return false;
  thread.tid = thread_id();
  thread.error = &errno;
  thread.ring = recording::claim_ring(*thread.file, thread.tid);
  if (thread.ring != nullptr) pthread_setspecific(ring_key, thread.ring);
  if (std::atomic_ref(table().used).exchange(1) == 0)
    with_stack_room([] { record_surroundings(*thread.file); });
  record_modules(thread.file->modules);
  return true;
}

[[gnu::cold, gnu::noinline]] void SpinLock::wait() {
  for (int tries = 0; locked_.exchange(true, std::memory_order_acquire); ++tries) {
    // Yielding is not enough where the holder has a lower priority.
    if (tries > 200) {
      sleep_for(millisecond / 20);
    } else if (tries > 100) {
      sched_yield();
    }
  }
}

StateLock::StateLock() : SpinLock(is_state_locked) {}

void start_recording() {
  count_modules_at_start();
  if (settings.cuda) settings.cuda = pthread_key_create(&ring_key, release_ring) == 0;
}

void restart_recording_in_child() {
  thread = {};
  forget_blocks();
  forget_streams();
  forget_graphs();
  forget_launch_sites();
  forget_profilers();
  // Kernels register only as their library loads, so keep their names unless forked in mid-update.
  if (std::exchange(is_state_locked, false)) forget_kernels();
}

}  // namespace cutriage::injector::cuda
