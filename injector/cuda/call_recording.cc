#include "injector/cuda/call_recording.h"

#include <pthread.h>

#include "injector/failures.h"
#include "injector/modules.h"
#include "injector/process_file.h"
#include "injector/settings.h"
#include "injector/system_calls.h"
#include "recording/process_writer.h"

namespace cutriage::injector::cuda {
namespace {

using recording::layout::Call;
using recording::layout::CallRing;
using recording::layout::Failure;
using recording::layout::ProcessFile;

struct ThreadState {
  bool has_asked = false;
  ProcessFile* file = nullptr;
  CallRing* ring = nullptr;
  // The thread's last failure, until a call shows that the program got past it.
  Failure* failure = nullptr;
  std::uint64_t failure_number = 0;
  const Function* failed_function = nullptr;
};

constinit thread_local ThreadState thread;
constinit pthread_key_t ring_key = 0;

void release_ring(void* /*key_value*/) {
  if (thread.ring != nullptr) recording::release_ring(*thread.ring);
  thread.ring = nullptr;
}

[[gnu::noinline]] void claim_ring() {
  const ErrnoKeeper errno_keeper;
  thread.file = settings.cuda ? process_file() : nullptr;
  if (thread.file == nullptr) return;
  thread.has_asked = true;
  thread.ring = recording::claim_ring(*thread.file, thread_id());
  if (thread.ring == nullptr) return;
  pthread_setspecific(ring_key, thread.ring);
  record_modules(thread.file->modules);
}

std::uint64_t size_of(const Call& call, const Function& function) {
  return function.size_argument < 0 ? 0 : call.arguments[function.size_argument];
}

void note_success(const Function& function, std::uint64_t bytes) {
  if (thread.failed_function != &function) return;
  // A smaller request that works proves nothing: the program may only be cleaning up.
  if (thread.failure->number == thread.failure_number) {
    if (bytes < thread.failure->bytes) return;
    recording::publish(thread.failure->recovered, 1);
  }
  thread.failed_function = nullptr;
}

}  // namespace

void start_call_recording() {
  if (settings.cuda) settings.cuda = pthread_key_create(&ring_key, release_ring) == 0;
}

void forget_ring() { thread = {}; }

Call* begin_call(const Function& function, const std::array<std::uint64_t, 6>& arguments) {
  if (!thread.has_asked) [[unlikely]] {
    claim_ring();
  }
  if (thread.file == nullptr || thread.ring == nullptr) return nullptr;
  auto& signature = thread.file->signatures[function.index];
  if (signature[0] == '\0') [[unlikely]] {
    recording::store_text(signature, function.signature);
  }
  return &recording::begin_call(*thread.ring, {now(), function.index, Call::in_flight, arguments});
}

void end_call(Call& call, const Function& function, int result, std::uint32_t runtime_version,
              const void* caller) {
  recording::publish(call.result, result);
  if (result == 0) [[likely]] {
    note_success(function, size_of(call, function));
    return;
  }
  thread.failure = record_failure(&ProcessFile::cuda_errors, {.function = function.name,
                                                              .bytes = size_of(call, function),
                                                              .error = result,
                                                              .runtime_version = runtime_version,
                                                              .caller = caller});
  thread.failed_function = thread.failure != nullptr ? &function : nullptr;
  if (thread.failure != nullptr) thread.failure_number = thread.failure->number;
}

}  // namespace cutriage::injector::cuda
