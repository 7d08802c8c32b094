#include "injector/python/call_sites.h"

#include <atomic>

#include "injector/cuda/address_map.h"
#include "injector/cuda/state.h"
#include "injector/heap/spare_arena.h"
#include "injector/modules.h"
#include "injector/python/fingerprint.h"
#include "injector/python/python_stack.h"
#include "injector/stack_room.h"
#include "injector/time_budget.h"
#include "lib/recording/writer/stack_writer.h"

namespace cutriage::injector::python {
namespace {

struct KnownSite {
  std::uint32_t id = 0;
  recording::TensorRole role;
};

constinit cuda::AddressMap<KnownSite, 32768> known_sites;  // by fingerprint
constinit TimeBudget reading_budget;
// One operation numbers its node, allocates and launches at the same place.
constinit thread_local std::uint64_t last_hash = 0;
constinit thread_local KnownSite last_site;

enum class Readiness : std::uint8_t { unknown, preparing, ready, never };
constinit std::atomic<Readiness> readiness = Readiness::unknown;
// The code of Module.__call__, once a stack has shown it.
constinit std::atomic<std::uint64_t> module_call = 0;

KnownSite read_site(pthread_t thread) {
  KnownSite site;
  with_stack_room([&] {
    const heap::SpareArenaScope spare_arena;
    recording::layout::ProcessFile& file = *cuda::thread.file;
    recording::layout::Stack stack{};
    stack.module_generation = record_modules(file.modules);
    add_own_frames(stack, file, thread);
    site = {recording::add_site(file.sites, stack), recording::role_of(stack.python)};
    if (site.role.model_call == 0 || module_call != 0) return;
    // In the releases that have the wrapper, `self` and `args` of _call_impl may be cells.
    const std::uint64_t wrapper = find_own_code("_wrapped_call_impl");
    module_call = wrapper != 0 ? wrapper : find_own_code("_call_impl");
  });
  return site;
}

[[gnu::noinline]] KnownSite learn_site(const PythonThread& thread, Fingerprint& print) {
  const ErrnoKeeper errno_keeper;
  KnownSite site;
  if (!reading_budget.spend([&] { site = read_site(thread.id); })) return site;
  const std::uint64_t hash = print.hash;
  print = fingerprint_of(thread.state, module_call);
  if (print.hash != hash) return {};  // another thread's, which has moved on
  const cuda::StateLock lock;
  // Generated code gets new fingerprints without end.
  if (known_sites.add(hash) == nullptr) known_sites.clear();
  if (KnownSite* slot = known_sites.add(hash)) *slot = site;
  return site;
}

bool look_up_site(std::uint64_t hash, KnownSite& site) {
  const cuda::StateLock lock;
  const KnownSite* known = known_sites.find(hash);
  if (known != nullptr) site = *known;
  return known != nullptr;
}

[[gnu::noinline]] void prepare_call_sites() {
  const ErrnoKeeper errno_keeper;
  Readiness expected = Readiness::unknown;
  if (!readiness.compare_exchange_strong(expected, Readiness::preparing)) return;
  read_site(pthread_self());
  with_stack_room([] { readiness = prepare_fingerprints() ? Readiness::ready : Readiness::never; });
}

}  // namespace

bool has_call_sites() {
  if (readiness.load(std::memory_order_relaxed) == Readiness::unknown) prepare_call_sites();
  return readiness.load(std::memory_order_acquire) == Readiness::ready;
}

PythonThread own_python_thread() { return {own_thread_state(), pthread_self()}; }

CallSite call_site_of(const PythonThread& thread) {
  Fingerprint print = fingerprint_of(thread.state, module_call.load(std::memory_order_relaxed));
  if (print.hash == 0) return {};
  if (print.hash != last_hash) {
    if (!look_up_site(print.hash, last_site)) last_site = learn_site(thread, print);
    last_hash = last_site.id != 0 ? print.hash : 0;
  }
  const KnownSite& site = last_site;
  if (site.role.model_call == 0) return {site.id, site.role};
  return {site.id, site.role, {site.role.model_call, print.self, print.first_argument}};
}

void forget_call_sites() {
  known_sites = {};
  last_hash = 0;
  if (readiness == Readiness::preparing) readiness = Readiness::unknown;
}

}  // namespace cutriage::injector::python
