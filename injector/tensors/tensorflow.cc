// TensorFlow has no seam for its graph, so its rhythm comes from Python's stacks alone.

#include "injector/tensors/tensorflow.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <span>

#include "injector/bulk.h"
#include "injector/cuda/address_map.h"
#include "injector/cuda/blocks.h"
#include "injector/settings.h"
#include "injector/system_calls.h"
#include "injector/tensors/holders.h"
#include "injector/tensors/tracking.h"
#include "lib/recording/writer/tensor_writer.h"

namespace cutriage::injector::tensors {
namespace {

using recording::Phase;
using recording::TensorPool;
using recording::layout::Birth;

struct Allocator {
  const void* address = nullptr;
  std::optional<std::uint8_t> device;
};
constinit std::array<Allocator, 64> allocators{};
constinit std::atomic<std::size_t> allocator_count = 0;

// All under the state lock.
struct BfcState {
  recording::StepFinder steps;
  recording::ModelCall model_call;
  // Asking the allocator about a block that the job frees twice would abort in our call.
  cuda::AddressMap<std::uint64_t, std::size_t{1} << 21U> sizes;
  python::PythonThread caller;  // that was last seen, and that the executor is taken to work for
};
CUTRIAGE_BULK constinit BfcState bfc;

const Allocator* find_allocator(const void* address) {
  const auto known = std::span(allocators).first(allocator_count.load(std::memory_order_acquire));
  const auto found = std::ranges::find(known, address, &Allocator::address);
  return found != known.end() ? &*found : nullptr;
}

// The thread that gets a GPU allocator's first block has just called CUDA for it.
[[gnu::noinline]] const Allocator* add_allocator(const void* address, const void* block) {
  if (!settings.tensors || cuda::thread.wants_lock || cuda::thread.file == nullptr) return nullptr;
  const ErrnoKeeper errno_keeper;
  const cuda::StateLock lock;
  if (find_allocator(address) == nullptr && allocator_count < allocators.size()) {
    allocators[allocator_count] = {address,
                                   cuda::device_holding(reinterpret_cast<std::uint64_t>(block))};
    ++allocator_count;
  }
  return find_allocator(address);
}

void follow_rhythm(const CallSite& site) {
  recording::layout::Pace& pace = table().pace;
  if (site.role.birth == Birth::backward) return recording::begin_backward(table());
  if (pace.is_in_backward != 0) recording::end_backward(table());
  if (site.call != bfc.model_call && site.call.line != 0) {
    bfc.steps.note_model_call(table(), site.call);
    if (site.role.phase == Phase::forward || site.role.phase == Phase::compiled)
      pace.builds_graph = 1;
  }
  bfc.model_call = site.call;
}

// Calls `use` under the state lock, with the call site of what is in progress.
template <typename Use>
void with_bfc_site(Use use) {
  const ErrnoKeeper errno_keeper;
  python::PythonThread thread = python::own_python_thread();
  CallSite site = call_site_of(thread);
  if (site.id == 0) {
    {
      const cuda::StateLock lock;
      thread = bfc.caller;
    }
    site = call_site_of(thread);
  }
  const cuda::StateLock lock;
  if (!is_tracking(TensorPool::tensorflow)) return;
  bfc.caller = thread;
  if (site.id != 0) follow_rhythm(site);
  use(site);
}

// The pool is all that the process has taken from the driver.
PoolEvent event_on(std::uint8_t device, const void* block, std::uint64_t bytes) {
  return {reinterpret_cast<std::uint64_t>(block), bytes, table().devices[device].allocated,
          cuda::table().devices[device].live, device};
}

}  // namespace

std::optional<std::uint8_t> device_of_bfc(const void* allocator, const void* block) {
  const Allocator* known = find_allocator(allocator);
  if (known == nullptr && block != nullptr) known = add_allocator(allocator, block);
  if (known == nullptr || !known->device) return std::nullopt;
  return can_track_on(*known->device, TensorPool::tensorflow) ? known->device : std::nullopt;
}

void note_bfc_allocation(std::uint8_t device, const void* block, std::uint64_t bytes) {
  with_bfc_site([&](CallSite& site) {
    PoolEvent event = event_on(device, block, bytes);
    std::uint64_t* size = bfc.sizes.add(event.pointer);
    if (size == nullptr) return;
    *size = bytes;
    event.allocated += bytes;
    bfc.steps.place(table(), site.id, event.allocated, site.role);
    add_block(event, site);
  });
}

void note_bfc_free(std::uint8_t device, const void* block) {
  with_bfc_site([&](const CallSite& /*site*/) {
    const std::uint64_t* size = bfc.sizes.find(reinterpret_cast<std::uint64_t>(block));
    if (size == nullptr) return;
    PoolEvent event = event_on(device, block, *size);
    event.allocated -= event.bytes;
    bfc.sizes.erase(event.pointer);
    remove_block(event);
  });
}

void note_bfc_refusal(std::uint8_t device, std::uint64_t bytes) {
  const std::uint64_t time = now();
  with_bfc_site(
      [&](const CallSite& site) { keep_refusal(event_on(device, nullptr, bytes), site, time); });
}

}  // namespace cutriage::injector::tensors
