#include "injector/cuda/errors.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <cstdlib>

#include "injector/bulk.h"
#include "injector/cuda/blocks.h"
#include "injector/cuda/devices.h"
#include "injector/cuda/profilers.h"
#include "injector/cuda/real_functions.h"
#include "injector/cuda/state.h"
#include "injector/cuda/streams.h"
#include "injector/failures.h"
#include "injector/fixed_text.h"
#include "injector/nudge.h"
#include "injector/system_calls.h"
#include "lib/recording/format/supervision.h"

namespace cutriage::injector::cuda {
namespace {

using recording::Purpose;
using recording::layout::ErrorDetail;
using recording::layout::Failure;
using recording::layout::ProcessFile;

constexpr int out_of_memory = 2;
constexpr int not_initialized = 3;
constexpr int shutting_down = 4;
constexpr int not_ready = 600;
constexpr int not_ready_before_10_1 = 34;

using LogDump = int (*)(void* iterator, char* text, std::size_t* size, unsigned flags);

constinit std::atomic<std::int32_t> exit_code = ErrorDetail::not_exiting;
constinit std::atomic<bool> has_started = false;
constinit std::atomic<LogDump> log_dump = nullptr;

// Takes the loader's lock, so it runs while CUDA starts, which takes that lock too.
void find_log_dump() {
  log_dump = reinterpret_cast<LogDump>(find_loaded_function("libcuda.so", "cuLogsDumpToMemory"));
}

ErrorDetail& detail_of(const Failure& failure) {
  return table().errors[&failure - thread.file->cuda_errors.failures.data()];
}

Purpose purpose_of(const Invocation& call) {
  switch (call.function.effect) {
    case Effect::probe:
      return Purpose::probe;
    case Effect::allocate_pinned:
      return Purpose::pin;
    case Effect::create_physical:
      // Only now is it known that the driver has read the properties.
      if (call.result != out_of_memory) return Purpose::other;
      return fills_device(destination_of(call).kind) ? Purpose::allocate : Purpose::pin;
    case Effect::allocate:
    case Effect::allocate_managed:
    case Effect::allocate_ordered:
      return Purpose::allocate;
    case Effect::free:
      return call[Role::pointer] != 0 ? Purpose::free : Purpose::context;
    case Effect::launch:
      return Purpose::launch;
    case Effect::wait_for_device:
    case Effect::wait_for_stream:
    case Effect::wait_for_event:
      return Purpose::wait;
    case Effect::select_device:
    case Effect::retain_context:
    case Effect::create_context:
      return Purpose::context;
    default:
      return Purpose::other;
  }
}

// Reading the log needs no context, waits for nothing and clears no error.
void copy_driver_log() {
  static constinit std::atomic<bool> busy = false;
  CUTRIAGE_BULK static constinit std::array<char, 25600> log{};  // all that the driver keeps
  if (busy.exchange(true)) return;
  if (!has_started) find_log_dump();
  const LogDump dump = log_dump;
  std::size_t size = log.size();
  if (dump != nullptr && dump(nullptr, log.data(), &size, 0) == 0 && size <= log.size()) {
    std::string_view text(log.data(), size);
    if (text.size() > table().driver_log.size()) {
      text.remove_prefix(text.size() - table().driver_log.size());
      take_until(text, '\n');
    }
    recording::store_text(table().driver_log, text);
  }
  busy = false;
}

// A sticky error comes back from every later call, and a probe may be made again and again.
bool count_as_repeat(const FailedCall& failed, Purpose purpose) {
  const bool sticky = recording::is_sticky(failed.error, failed.runtime_version);
  if (!sticky && (failed.error == out_of_memory || purpose == Purpose::free) &&
      exit_code == ErrorDetail::not_exiting) {
    return false;
  }
  for (Failure& earlier : thread.file->cuda_errors.failures) {
    if (earlier.number == 0 || earlier.error != failed.error || earlier.recovered != 0) continue;
    const bool same_call =
        earlier.stack.addresses[0] == reinterpret_cast<std::uint64_t>(failed.caller) &&
        detail_of(earlier).launches == launches_of(*thread.file) &&
        now() - earlier.time_ns < 10 * second;
    if (!sticky && !same_call) continue;
    ++detail_of(earlier).repeats;
    return true;
  }
  return false;
}

Failure* record(const FailedCall& failed, ErrorDetail detail) {
  if (count_as_repeat(failed, detail.purpose)) return nullptr;
  Failure* failure = record_failure(&ProcessFile::cuda_errors, failed);
  if (failure == nullptr) return nullptr;
  if (recording::is_sticky(failed.error, failed.runtime_version)) freeze_streams();
  detail.number = failure->number;
  detail.launches = launches_of(*thread.file);
  detail.exit_code = exit_code;
  detail.live = table().devices[detail.device % table().devices.size()].live;
  detail_of(*failure) = detail;
  // A forked child may have inherited the driver's locks, and an exiting driver has destroyed them.
  const bool driver_is_sound = failed.error != not_initialized && failed.error != shutting_down &&
                               exit_code == ErrorDetail::not_exiting;
  if (driver_is_sound) copy_driver_log();
  return failure;
}

void note_error(const Invocation& call) {
  const Effect effect = call.function.effect;
  if ((effect == Effect::poll_stream || effect == Effect::poll_event) &&
      (call.result == not_ready || call.result == not_ready_before_10_1)) {
    return;
  }
  ErrorDetail detail{
      .kernel = call.kernel_id, .device = device_of(call), .purpose = purpose_of(call)};
  if (detail.purpose == Purpose::allocate) detail.device = destination_of(call).device;
  if (detail.purpose == Purpose::free) describe_pointer(call[Role::pointer], detail);
  if (call.result == out_of_memory) {
    nudge_supervisor(recording::gpu_socket_suffix);
    keep_holdings_at_oom();
  }
  const bool is_runtime = call.function.api == Api::runtime;
  Failure* failure = record({.function = call.function.base.view(),
                             .bytes = size_of(call),
                             .error = call.result,
                             .runtime_version = is_runtime ? call.route.release : 0U,
                             .caller = call.route.caller},
                            detail);
  if (failure == nullptr) return;
  if (recording::is_sticky(call.result, failure->runtime_version)) return flush_back_end();
  thread.failure = failure;
  thread.failure_number = failure->number;
  thread.failed_function = &call.function;
}

void note_success(const Invocation& call) {
  if (thread.failure->number != thread.failure_number) {
    thread.failed_function = nullptr;
    return;
  }
  ErrorDetail& detail = detail_of(*thread.failure);
  if (call.function.effect == Effect::tell_memory && detail.free == 0 &&
      detail.device == int{thread.device} &&
      detail.live == table().devices[thread.device % table().devices.size()].live) {
    detail.free = call[Role::free] + 1;
  }
  // A smaller request that works proves no recovery: the program may only be cleaning up. Nor does
  // a call for another block, kernel or device.
  if (thread.failed_function != &call.function || size_of(call) < thread.failure->bytes ||
      detail.purpose == Purpose::free || detail.kernel != call.kernel_id ||
      (detail.purpose == Purpose::allocate && detail.device != int{destination_of(call).device})) {
    return;
  }
  recording::publish(thread.failure->recovered, 1);
  thread.failed_function = nullptr;
}

}  // namespace

void follow_errors(const Invocation& call) {
  if (call.result != 0) {
    note_error(call);
  } else if (thread.failed_function != nullptr) {
    note_success(call);
  }
}

void add_driver_error(std::string_view function, int error, const void* caller) {
  if (!recording::is_sticky(error, 0)) return;
  // Flushing from inside one of CUPTI's callbacks is not allowed.
  record({.function = function, .error = error, .caller = caller}, {.device = thread.device});
}

void prepare_for_errors() {
  find_log_dump();
  has_started = true;
  on_exit([](int code, void* /*unused*/) { exit_code = code & 0xff; }, nullptr);
}

}  // namespace cutriage::injector::cuda
