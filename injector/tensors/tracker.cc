#include "injector/tensors/tracker.h"

#include "injector/bulk.h"
#include "injector/cuda/state.h"
#include "injector/system_calls.h"
#include "injector/tensors/modules.h"
#include "injector/tensors/torch.h"
#include "injector/tensors/tracking.h"
#include "lib/recording/writer/tensor_writer.h"

namespace cutriage::injector::tensors {
namespace {

using cuda::StateLock;
using python::own_python_thread;
using python::PythonThread;
using recording::Phase;
using recording::TensorPool;
using recording::layout::Birth;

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

void end_backward_if_back(const PythonThread& thread) {
  const bool is_the_caller = rhythm.forward_thread.id == 0 || rhythm.forward_thread.id == thread.id;
  if (table().pace.is_in_backward != 0 && is_the_caller) recording::end_backward(table());
}

void follow_model_calls(const PythonThread& thread, const CallSite& site) {
  end_backward_if_back(thread);
  // A stack that there was no time to read does not show that the call has ended.
  if (site.call == own.model_call || (site.id == 0 && site.call.line == 0)) return;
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
  rhythm.steps.place(table(), site.id, allocated, site.role);
}

// Calls `use` under the state lock, with the call site of the allocation in progress.
template <typename Use>
void with_site(const PoolEvent& event, Use use) {
  const PythonThread thread = own_python_thread();
  CallSite site = call_site_of(thread);
  const bool in_backward = is_in_backward().value_or(site.id == 0);
  if (in_backward) begin_backward_if_new();
  const std::uint64_t module = in_backward ? 0 : module_at(thread, site);
  const StateLock lock;
  if (in_backward) {
    place_in_backward(site);
  } else {
    place_outside_backward(thread, event.allocated, site);
    if (module != 0) count_module(module, site, event);
  }
  use(site);
}

}  // namespace

void note_allocation(const PoolEvent& block, const void* caller) {
  if (!can_track_on(block.device, TensorPool::pytorch)) return;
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
  if (!can_track_on(block.device, TensorPool::pytorch)) return;
  const bool may_be_back = table().pace.is_in_backward != 0 && is_in_backward() == false;
  const StateLock lock;
  if (may_be_back && rhythm.forward_thread.id != 0) end_backward_if_back({.id = pthread_self()});
  remove_block(block);
}

void note_oom(const PoolEvent& request) {
  if (!can_track_on(request.device, TensorPool::pytorch)) return;
  const ErrnoKeeper errno_keeper;
  const std::uint64_t time = now();
  with_site(request, [&](const CallSite& site) { keep_refusal(request, site, time); });
}

void note_new_node(std::uint64_t number) {
  if (!can_track(TensorPool::pytorch)) return;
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
  if (is_tracking(TensorPool::pytorch)) own.running_node = number_of_node(node);
}

std::uint32_t site_of_autograd() {
  return can_track(TensorPool::pytorch) && is_in_backward() == true ? site_in_backward({}) : 0;
}

}  // namespace cutriage::injector::tensors
