#include "injector/cuda/profilers.h"

#include <dlfcn.h>

#include <cstdlib>
#include <optional>

#include "injector/call_stack.h"
#include "injector/cuda/errors.h"
#include "injector/cuda/kernels.h"
#include "injector/cuda/real_functions.h"
#include "injector/cuda/state.h"
#include "injector/cuda/streams.h"
#include "injector/cupti/back_end.h"
#include "injector/settings.h"
#include "injector/system_calls.h"

namespace cutriage::injector::cuda {
namespace {

using recording::BackEnd;
using recording::ProfilerAction;
using recording::layout::CudaTable;

enum class Slot : std::uint8_t { free, changing, ours, taken };

constinit std::atomic<Slot> slot = Slot::free;
constinit const cupti::BackEnd* back_end = nullptr;
constinit CudaTable* finished_into = nullptr;
constinit std::atomic<std::uint64_t> enabled_kinds = 0;
// libcupti may reach its own functions through our exports.
constinit thread_local bool in_back_end = false;

template <typename Action>
void use_back_end(Action action) {
  in_back_end = true;
  action();
  in_back_end = false;
}

// A profiler turns on a dozen kinds of activity. Only the first starts it, and the last stops it.
std::optional<ProfilerAction> action_of(const Invocation& call) {
  const std::uint64_t kind = std::uint64_t{1} << (call[Role::kind] % 64);
  switch (call.function.effect) {
    case Effect::subscribe:
      return ProfilerAction::subscribe;
    case Effect::unsubscribe:
      return ProfilerAction::leave;
    case Effect::start_range:
      return ProfilerAction::start_range;
    case Effect::stop_range:
      return ProfilerAction::stop_range;
    case Effect::enable_activity:
      if (call.result == 0 ? enabled_kinds.fetch_or(kind) != 0 : enabled_kinds != 0) break;
      return ProfilerAction::start;
    case Effect::disable_activity:
      if (enabled_kinds.fetch_and(~kind) != kind) break;
      return ProfilerAction::stop;
    default:
      break;
  }
  return std::nullopt;
}

void on_launch(const void* handle, const char* name, const void* stream,
               std::uint32_t correlation) {
  const ErrnoKeeper errno_keeper;
  if (thread.wants_lock || !start_thread()) return;
  const std::uint32_t kernel = kernel_id(reinterpret_cast<std::uint64_t>(handle), name);
  if (thread.outermost == nullptr) {
    add_launch(reinterpret_cast<std::uint64_t>(stream), kernel, correlation);
  } else {
    thread.cupti_kernel = kernel;
    thread.correlation = correlation;
  }
}

void on_failure(const char* function, int error) {
  const ErrnoKeeper errno_keeper;
  if (thread.outermost == nullptr && function != nullptr && start_thread()) {
    add_driver_error(function, error, __builtin_return_address(0));
  }
}

constexpr cupti::Listener listener{
    .find_loaded = [](const char* name) { return find_loaded_function("libcupti", name); },
    .launched = on_launch,
    .failed = on_failure,
    .finished =
        [](std::uint32_t correlation) {
          finished_into->finished[correlation % finished_into->finished.size()] = correlation;
        }};

const cupti::BackEnd* load_back_end() {
  Dl_info own{};
  static constinit std::array<char, 4096> real_path{};
  // The injector may have been preloaded through a link.
  if (dladdr(&slot, &own) == 0 || realpath(own.dli_fname, real_path.data()) == nullptr)
    return nullptr;
  const std::string_view file = real_path.data();
  static constinit Path path;
  path.clear() << std::string_view(file.data(), file.rfind('/') + 1) << cupti::back_end_file;
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return nullptr;
  return static_cast<const cupti::BackEnd*>(dlsym(library, cupti::back_end_symbol));
}

// These tools bring a CUPTI of their own, whose calls we do not see.
bool is_under_tool() {
  return !variable("CUDA_INJECTION64_PATH").empty() || !variable("NVPROF_ID").empty() ||
         !variable("NV_COMPUTE_PROFILER_PERFWORKS_DIR").empty() ||
         !variable("NV_SANITIZER_INJECTION_PORT_BASE").empty();
}

BackEnd try_back_end() {
  if (is_under_tool()) return BackEnd::gave_way;
  back_end = load_back_end();
  if (back_end == nullptr) return BackEnd::not_installed;
  finished_into = &table();
  use_back_end([] { table().back_end_result = back_end->start(&listener); });
  if (table().back_end_result == cupti::BackEnd::no_cupti) return BackEnd::no_cupti;
  return table().back_end_result == 0 ? BackEnd::running : BackEnd::refused;
}

bool change_from(Slot expected) { return slot.compare_exchange_strong(expected, Slot::changing); }

}  // namespace

void give_way_to_profiler() {
  if (in_back_end) return;
  wait_until(10 * second, [] {
    Slot unused = Slot::free;
    if (slot.compare_exchange_strong(unused, Slot::taken) || unused == Slot::taken) return true;
    if (!change_from(Slot::ours)) return false;
    use_back_end(back_end->stop);
    finished_into->back_end = BackEnd::gave_way;
    slot = Slot::taken;
    return true;
  });
}

void record_profiler_call(const Invocation& call) {
  const std::optional<ProfilerAction> action = in_back_end ? std::nullopt : action_of(call);
  if (!action || !start_thread()) return;
  constexpr std::size_t head = CudaTable::profiler_calls_kept_from_start;
  auto& calls = table().profiler_calls;
  const std::uint64_t index = std::atomic_ref(table().profiler_call_count).fetch_add(1);
  auto& entry = calls[index < head ? index : head + ((index - head) % (calls.size() - head))];
  entry = {0, launches_of(*thread.file), record_site(*thread.file, call.route.caller), call.result,
           *action};
  recording::store_text(entry.function, call.function.base.view());
  recording::publish(entry.time_ns, now());
}

void start_back_end() {
  if (table().back_end != BackEnd::no_driver) return;
  if (!change_from(Slot::free)) {
    table().back_end = BackEnd::gave_way;
    return;
  }
  table().back_end = try_back_end();
  dlerror();
  slot = table().back_end == BackEnd::running ? Slot::ours : Slot::taken;
}

void flush_back_end() {
  if (!change_from(Slot::ours)) return;
  use_back_end(back_end->flush);
  slot = Slot::ours;
}

void forget_profilers() {
  if (slot != Slot::free) slot = Slot::taken;
}

}  // namespace cutriage::injector::cuda
