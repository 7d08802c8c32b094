// A native stack is walked once. Where its return addresses lay is noted, and a later launch has
// the same stack if it finds them there again.

#include "injector/cuda/launch_sites.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "injector/bulk.h"
#include "injector/call_stack.h"
#include "injector/cuda/state.h"
#include "injector/python/call_sites.h"
#include "injector/python/fingerprint.h"
#include "injector/settings.h"
#include "injector/stack_room.h"
#include "injector/tensors/tracker.h"
#include "injector/time_budget.h"
#include "lib/recording/writer/stack_writer.h"

namespace cutriage::injector::cuda {
namespace {

// nvcc puts up to three stubs between the user's line and the runtime.
constexpr std::size_t most_callers = 5;
constexpr std::size_t most_words = 4096;  // of the stack that is searched
constexpr unsigned most_stacks_of_a_kernel = 16;

// Never changed once it is in a list.
struct NativeSite {
  const NativeSite* next;
  const void* caller;
  std::uint32_t kernel;
  std::uint32_t site;
  std::uint32_t count;
  std::array<std::uint16_t, most_callers> places;  // in words above the Invocation
  std::array<std::uint64_t, most_callers> addresses;
};

struct NativeSites {
  std::array<std::atomic<const NativeSite*>, 1024> lists{};
  std::atomic<std::size_t> count = 0;
  std::array<NativeSite, 2048> all{};
};
CUTRIAGE_BULK constinit NativeSites native_sites;
constinit TimeBudget walking_budget;

const std::uint64_t* stack_of(const Invocation& call) {
  return reinterpret_cast<const std::uint64_t*>(&call);
}

bool is_on_own_stack(const std::uint64_t* word) {
  return has_stack_room(reinterpret_cast<std::uint64_t>(word));
}

bool is_repeated_by(const NativeSite& known, const Invocation& call) {
  if (known.kernel != call.kernel_id || known.caller != call.route.caller) return false;
  const std::uint64_t* stack = stack_of(call);
  if (known.count != 0 && !is_on_own_stack(stack + known.places[known.count - 1])) return false;
  std::uint64_t differences = 0;
  for (std::size_t i = 0; i < known.count; ++i)
    differences |= stack[known.places[i]] ^ known.addresses[i];
  return differences == 0;
}

NativeSite walk_native_stack(const Invocation& call) {
  NativeSite found{.caller = call.route.caller, .kernel = call.kernel_id};
  recording::layout::Stack stack{};
  capture_stack(stack, *thread.file, call.route.caller);
  const std::uint64_t* words = stack_of(call);
  // The first address is the caller. Only what lies above it is not left over from earlier calls.
  std::uint32_t frame = 0;
  for (std::size_t place = 0; place < most_words && frame < stack.depth &&
                              found.count < most_callers && is_on_own_stack(words + place);
       ++place) {
    if (words[place] != stack.addresses[frame]) continue;
    if (frame++ == 0) continue;
    found.places[found.count] = place;
    found.addresses[found.count++] = words[place];
  }
  stack.depth = std::min(stack.depth, found.count + 1);
  stack.python = {};
  found.site = recording::add_site(thread.file->sites, stack);
  return found;
}

[[gnu::noinline]] std::uint32_t learn_native_site(const Invocation& call,
                                                  std::atomic<const NativeSite*>& list) {
  if (native_sites.count >= native_sites.all.size() || !is_on_own_stack(stack_of(call))) return 0;
  NativeSite found{};
  if (!walking_budget.spend([&] { found = walk_native_stack(call); })) return 0;
  const std::size_t index = native_sites.count++;
  if (index >= native_sites.all.size()) return found.site;
  NativeSite& kept = native_sites.all[index] = found;
  while (!list.compare_exchange_weak(kept.next, &kept)) {
  }
  return found.site;
}

std::uint32_t native_site_of(const Invocation& call) {
  auto& list = native_sites.lists[(call.kernel_id * 0x9e3779b1U) >> 22U];
  unsigned count = 0;
  for (const NativeSite* each = list.load(std::memory_order_acquire); each != nullptr;
       each = each->next, ++count) {
    if (is_repeated_by(*each, call)) return each->site;
  }
  return count < most_stacks_of_a_kernel ? learn_native_site(call, list) : 0;
}

}  // namespace

std::uint32_t site_of_launch(const Invocation& call) {
  if (!settings.launch_sites) return 0;
  if (!python::has_call_sites()) return native_site_of(call);
  if (python::is_finalizing()) return 0;
  const std::uint32_t site = python::call_site_of(python::own_python_thread()).id;
  return site != 0 ? site : tensors::site_of_autograd();
}

void forget_launch_sites() {
  python::forget_call_sites();
  if (native_sites.count.exchange(0) == 0) return;
  for (auto& list : native_sites.lists) list = nullptr;
}

}  // namespace cutriage::injector::cuda
