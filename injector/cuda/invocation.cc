#include "injector/cuda/invocation.h"

#include "injector/cuda/blocks.h"
#include "injector/cuda/collectives.h"
#include "injector/cuda/devices.h"
#include "injector/cuda/errors.h"
#include "injector/cuda/graphs.h"
#include "injector/cuda/kernels.h"
#include "injector/cuda/profilers.h"
#include "injector/cuda/questions.h"
#include "injector/cuda/real_functions.h"
#include "injector/cuda/stand_ins.h"
#include "injector/cuda/state.h"
#include "injector/cuda/streams.h"
#include "injector/modules.h"
#include "injector/settings.h"
#include "injector/system_calls.h"
#include "lib/recording/writer/process_writer.h"

namespace cutriage::injector::cuda {
namespace {

using recording::layout::Call;

// The result if no library is behind a hook: the runtime's "no driver" error, or "unknown error".
int result_without_library(Api api) {
  constexpr int nccl_system_error = 2;
  if (api == Api::nccl) return nccl_system_error;
  return api == Api::runtime ? 35 : 999;
}

// Queries and changes of device are not progress: a job that is stuck may go on making them.
void count_progress(const Invocation& call) {
  if (thread.ring == nullptr) return;
  switch (call.function.effect) {
    case Effect::poll_stream:
    case Effect::poll_event:
      return recording::publish(thread.ring->polls, thread.ring->polls + 1);
    case Effect::none:
    case Effect::probe:
    case Effect::tell_memory:
    case Effect::select_device:
    case Effect::select_context:
    case Effect::push_context:
    case Effect::pop_context:
      return;
    default:
      return recording::publish(thread.ring->completed, thread.ring->completed + 1);
  }
}

void store_signature(const Function& function) {
  FixedText<96> text;
  text << function.symbol.view() << "(";
  std::string_view names(function.arguments.c_str() + 1, function.arguments.view().size() - 2);
  while (!names.empty()) {
    const std::string_view name = take_until(names, ',');
    if (!name.ends_with('_')) text << name << ",";
  }
  recording::store_text(thread.file->signatures[row_of(function)], text.view());
}

void store_arguments(const Invocation& call, Call& entry) {
  const Function& function = call.function;
  const std::uint64_t named = recording::layout::named_kernel | call.kernel_id;
  const std::uint8_t kernel = call.kernel_id != 0 ? call.place(Role::kernel) : most_arguments;
  for (std::size_t i = 0; i < function.shown_count; ++i) {
    const std::uint8_t place = function.shown[i];
    entry.arguments[i] = place == kernel ? named : call.words[place];
  }
}

// The entry is written first, so that the call shows as in flight.
void add_entry(Invocation& call) {
  call.entry = &recording::begin_call(*thread.ring, [&](Call& entry) {
    entry = {call.start_ns, call.route.row, Call::in_flight};
    store_arguments(call, entry);
  });
}

bool has_signature(const Invocation& call) {
  return thread.file->signatures[call.route.row][0] != '\0';
}

void begin_outermost(Invocation& call) {
  call.start_ns = thread.clock.time();
  if (can_clear_launches(call.function.effect)) call.epoch = end_epoch();
  if (call.function.effect == Effect::free) begin_free(call);
  if (call.function.effect == Effect::launch) {
    call.kernel_id =
        call.has(Role::kernel) ? kernel_id(call[Role::kernel]) : graph_id(call[Role::graph]);
    thread.cupti_kernel = thread.correlation = 0;
  }
  if (!has_signature(call)) store_signature(call.function);
  if (thread.ring != nullptr) add_entry(call);
}

constinit std::atomic<bool> has_started_up = false;

// The first call that works has loaded the driver, and whatever tool the driver was told to load.
void finish_start_up(const Invocation& call) {
  if (has_started_up.load(std::memory_order_relaxed) || call.result != 0 ||
      has_started_up.exchange(true))
    return;
  prepare_for_errors();
  prepare_questions();
  start_back_end();
  record_modules(thread.file->modules);
}

void end_outermost(const Invocation& call) {
  if (call.entry != nullptr) {
    if (call.result == 0 && call.has_outputs) store_arguments(call, *call.entry);
    recording::publish(call.entry->result, call.result);
  }
  count_progress(call);
  follow_blocks(call);
  follow_streams(call);
  const Effect effect = call.function.effect;
  if (effect == Effect::start_range || effect == Effect::stop_range) record_profiler_call(call);
  follow_errors(call);
  finish_start_up(call);
}

// NCCL is no layer of CUDA: what it allocates and launches is recorded as if the job had done it.
void begin_nccl(Invocation& call) {
  call.outermost =
      thread.outermost_nccl == nullptr || static_cast<const void*>(&call) >= thread.outermost_nccl;
  if (!call.outermost) return;
  thread.outermost_nccl = &call;
  if (!start_thread()) return;
  begin_outermost(call);
  if (thread.ring != nullptr) call.calls_with_entry = thread.ring->count;
  enter_collective(call);
}

void end_nccl(const Invocation& call) {
  if (!call.outermost) return;
  thread.outermost_nccl = nullptr;
  if (thread.file == nullptr) return;
  if (call.entry != nullptr && thread.ring != nullptr &&
      thread.ring->count - call.calls_with_entry < thread.ring->calls.size()) {
    recording::publish(call.entry->result, call.result);
  }
  count_progress(call);
  follow_communicators(call);
}

// A call counts once, at the layer where the job made it. If this call is no deeper in the stack
// than thread.outermost, an exception or a longjmp has left that earlier call.
bool is_nested(const Invocation& call) {
  return thread.outermost != nullptr && static_cast<const void*>(&call) < thread.outermost;
}

void observe(const Invocation& call) {
  // __cudaRegisterFunction returns nothing.
  if (call.result != 0 && call.function.effect != Effect::register_kernel) return;
  switch (call.function.effect) {
    case Effect::look_up:
      return swap_entry_point(call);
    case Effect::register_kernel:
    case Effect::name_kernel:
    case Effect::alias_kernel:
      return learn_kernel(call);
    case Effect::list_kernels:
    case Effect::list_functions:
      return learn_listed_kernels(call);
    case Effect::fill_graph:
    case Effect::set_kernel_node:
    case Effect::set_child_node:
    case Effect::set_node:
    case Effect::drop_graph:
      return follow_graphs(call);
    case Effect::follow_event:
      return join_capture(call);
    case Effect::configure_launch:
      thread.configured_stream = call[Role::stream];
      return;
    default:
      return follow_devices(call);
  }
}

}  // namespace

[[gnu::noinline]] void* begin(Invocation& call) {
  const ErrnoKeeper errno_keeper;
  void* real = call.route.real != nullptr ? call.route.real
                                          : real_function(call.route, call.function.symbol.c_str());
  if (real == nullptr) call.result = result_without_library(call.function.api);
  if (real == nullptr || !settings.cuda || thread.wants_lock) return real;
  if (call.function.api == Api::cupti) give_way_to_profiler();
  if (call.function.api == Api::nccl) {
    begin_nccl(call);
    return real;
  }
  if (call.function.effect < Effect::none) return real;
  call.outermost = !is_nested(call);
  if (!call.outermost) return real;
  thread.outermost = &call;
  if (thread.file != nullptr || start_thread()) begin_outermost(call);
  return real;
}

[[gnu::noinline]] void end(Invocation& call) {
  if (!settings.cuda || thread.wants_lock) return;
  const ErrnoKeeper errno_keeper;
  if (call.function.api == Api::cupti) return record_profiler_call(call);
  if (call.function.api == Api::nccl) return end_nccl(call);
  if (call.outermost && thread.file != nullptr) end_outermost(call);
  observe(call);
  if (call.outermost) thread.outermost = nullptr;
}

// Whatever is new or unusual takes the long way.
[[gnu::flatten]] void* begin_queued(Invocation& call) {
  void* real = call.route.real != nullptr ? call.route.real : bound_function(call.route);
  if (real != nullptr && is_nested(call)) return real;
  if (real == nullptr || thread.ring == nullptr || thread.wants_lock || !has_signature(call))
    return begin(call);
  if (call.function.effect == Effect::launch) {
    call.kernel_id = call.has(Role::kernel) ? recent_kernel_id(call[Role::kernel]) : 0;
    if (call.kernel_id == 0) return begin(call);
    thread.cupti_kernel = thread.correlation = 0;
  }
  call.outermost = true;
  thread.outermost = &call;
  call.start_ns = thread.clock.time();
  add_entry(call);
  return real;
}

[[gnu::flatten]] void end_queued(Invocation& call) {
  if (!call.outermost) return;
  if (call.result != 0 || call.entry == nullptr || thread.ring == nullptr ||
      thread.failed_function != nullptr || !has_started_up.load(std::memory_order_relaxed)) {
    return end(call);
  }
  const int error = *thread.error;
  recording::publish(call.entry->result, 0);
  recording::publish(thread.ring->completed, thread.ring->completed + 1);
  follow_queued(call);
  *thread.error = error;
  thread.outermost = nullptr;
}

}  // namespace cutriage::injector::cuda
