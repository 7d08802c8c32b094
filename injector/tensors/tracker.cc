#include "injector/tensors/tracker.h"

#include <atomic>

#include "injector/bulk.h"
#include "injector/cuda/state.h"
#include "injector/python/fingerprint.h"
#include "injector/settings.h"
#include "injector/stack_room.h"
#include "injector/system_calls.h"
#include "injector/tensors/torch.h"
#include "lib/recording/writer/tensor_writer.h"

namespace cutriage::injector::tensors {
namespace {

using cuda::StateLock;
using python::own_python_thread;
using python::PythonThread;
using recording::Phase;
using recording::layout::Birth;
using recording::layout::TensorTable;

enum class Tracking : std::uint8_t { not_begun, beginning, on, off };
constinit std::atomic<Tracking> tracking = Tracking::not_begun;

struct NodeSite {
  std::uint32_t number;  // its low bits, plus 1
  std::uint32_t site;
};

// All under the state lock.
struct Rhythm {
  recording::StepFinder steps;
  PythonThread forward_thread;  // that last built a graph, and so is taken to call backward()
  std::uint32_t backward_site = 0;
};
CUTRIAGE_BULK constinit Rhythm rhythm;
CUTRIAGE_BULK constinit std::array<NodeSite, 65536> node_sites{};

struct ThreadTensors {
  recording::ModelCall model_call;
  std::optional<std::uint64_t> running_node;
  std::uint32_t last_node_site = 0;
};
constinit thread_local ThreadTensors own;

TensorTable& table() { return cuda::thread.file->tensors; }

[[gnu::noinline]] void begin_tracking() {
  const ErrnoKeeper errno_keeper;
  Tracking expected = Tracking::not_begun;
  if (!settings.tensors || !tracking.compare_exchange_strong(expected, Tracking::beginning)) return;
  bool works = false;
  with_stack_room([&] {
    works = cuda::start_thread() && python::has_call_sites();
    if (works) find_torch_functions();
  });
  tracking = works ? Tracking::on : Tracking::off;
}

[[gnu::noinline]] bool start_own_thread() {
  const ErrnoKeeper errno_keeper;
  return cuda::start_thread();
}

// What Python frees as it shuts down is left in the accounts, which so show how the job ended.
bool can_track() {
  return tracking.load(std::memory_order_acquire) == Tracking::on && !cuda::thread.wants_lock &&
         (cuda::thread.file != nullptr || start_own_thread()) && !python::is_finalizing();
}

bool can_track_on(std::uint8_t device) {
  if (tracking.load(std::memory_order_relaxed) == Tracking::not_begun) begin_tracking();
  return can_track() && device < table().devices.size();
}

void end_backward_if_back(const PythonThread& thread) {
  const bool is_the_caller = rhythm.forward_thread.id == 0 || rhythm.forward_thread.id == thread.id;
  if (table().pace.is_in_backward != 0 && is_the_caller) recording::end_backward(table());
}

void follow_model_calls(const PythonThread& thread, const CallSite& site) {
  end_backward_if_back(thread);
  if (site.call == own.model_call) return;
  own.model_call = site.call;
  if (site.call.line != 0 && table().pace.is_in_backward == 0)
    rhythm.steps.note_model_call(table(), site.call);
}

void begin_backward_if_new() {
  if (table().pace.is_in_backward != 0) return;
  PythonThread caller;
  {
    const StateLock lock;
    caller = rhythm.forward_thread;
  }
  const std::uint32_t site = call_site_of(caller).id;
  const StateLock lock;
  rhythm.backward_site = site;
  recording::begin_backward(table());
}

// The line whose operation the thread is differentiating, else its own, else that of backward().
std::uint32_t site_in_backward(const CallSite& own_site) {
  const std::uint64_t number = own.running_node.value_or(0);
  const NodeSite node = node_sites[number % node_sites.size()];
  if (own.running_node && node.number == static_cast<std::uint32_t>(number + 1) && node.site != 0)
    return node.site;
  return own_site.id != 0 ? own_site.id : rhythm.backward_site;
}

// Checkpointing runs modules again during backward, and FSDP gathers weights.
void place_in_backward(CallSite& site) {
  site.role.phase = Phase::backward;
  if (site.role.birth != Birth::other && site.role.birth != Birth::backward) return;
  site.role.birth = Birth::backward;
  site.id = site_in_backward(site);
}

void place_outside_backward(const PythonThread& thread, std::uint64_t allocated, CallSite& site) {
  follow_model_calls(thread, site);
  site.is_in_graph = site.id == own.last_node_site;
  if (site.role.birth != Birth::other || site.role.phase == Phase::optimizer ||
      site.role.phase == Phase::loading || site.role.phase == Phase::saving) {
    return;
  }
  rhythm.steps.note_plain_allocation(table(), site.id, allocated);
  if (!rhythm.steps.is_in_forward(table())) return;
  site.role.birth = Birth::after_module;
  if (site.role.phase == Phase::unknown) site.role.phase = Phase::forward;
}

// Calls `use` under the state lock, with the call site of the allocation in progress.
template <typename Use>
void with_site(const PoolEvent& event, Use use) {
  const PythonThread thread = own_python_thread();
  CallSite site = call_site_of(thread);
  const bool in_backward = is_in_backward().value_or(site.id == 0);
  if (in_backward) begin_backward_if_new();
  const StateLock lock;
  if (in_backward) {
    place_in_backward(site);
  } else {
    place_outside_backward(thread, event.allocated, site);
  }
  use(site);
}

}  // namespace

void note_allocation(const PoolEvent& block, const void* caller) {
  if (!can_track_on(block.device)) return;
  const ErrnoKeeper errno_keeper;
  std::optional<CallSite> in_doubt;
  with_site(block, [&](const CallSite& site) {
    if (may_be_workspace(block, site)) {
      in_doubt = site;
    } else {
      add_block(block, site);
    }
  });
  if (!in_doubt) return;
  if (is_workspace(caller)) in_doubt->role.birth = Birth::workspace;
  const StateLock lock;
  add_block(block, *in_doubt);
}

void note_free(const PoolEvent& block) {
  if (!can_track_on(block.device)) return;
  const bool may_be_back = table().pace.is_in_backward != 0 && is_in_backward() == false;
  const StateLock lock;
  if (may_be_back && rhythm.forward_thread.id != 0) end_backward_if_back({.id = pthread_self()});
  remove_block(block);
}

void note_oom(const PoolEvent& request) {
  if (!can_track_on(request.device)) return;
  const ErrnoKeeper errno_keeper;
  const std::uint64_t time = now();
  with_site(request, [&](const CallSite& site) {
    recording::keep_tensor_oom(table(), request.device,
                               {.moment = {request.allocated, request.reserved},
                                .time_ns = time,
                                .requested = request.bytes,
                                .site = site.id,
                                .phase = site.role.phase});
  });
}

void note_new_node(std::uint64_t number) {
  if (!can_track()) return;
  const PythonThread thread = own_python_thread();
  const CallSite site = call_site_of(thread);
  const bool in_backward = is_in_backward().value_or(site.id == 0);
  const StateLock lock;
  // Each thread counts from 0, so a number that two lines have used names neither.
  NodeSite& node = node_sites[number % node_sites.size()];
  const auto low_bits = static_cast<std::uint32_t>(number + 1);
  node = {low_bits, node.number == low_bits && node.site != site.id ? 0 : site.id};
  if (in_backward) return;
  // The threads of DataParallel end before backward, so any thread that builds a graph ends it.
  rhythm.forward_thread = thread;
  own.last_node_site = site.id;
  follow_model_calls(thread, site);
  rhythm.steps.note_graph_node(table());
}

void note_running_node(const void* node) {
  if (tracking.load(std::memory_order_acquire) == Tracking::on)
    own.running_node = number_of_node(node);
}

std::uint32_t site_of_autograd() {
  return can_track() && is_in_backward() == true ? site_in_backward({}) : 0;
}

// CUDA does not work in the child of a process that used it, so nothing is left to follow.
void restart_tracking_in_child() {
  if (tracking != Tracking::not_begun) tracking = Tracking::off;
}

}  // namespace cutriage::injector::tensors
