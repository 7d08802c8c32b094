// NCCL lets one thread at a time use a communicator, so only claiming a table slot needs the lock.

#include "injector/cuda/collectives.h"

#include <unistd.h>

#include "injector/cuda/hash.h"
#include "injector/cuda/state.h"
#include "injector/system_calls.h"

namespace cutriage::injector::cuda {
namespace {

using recording::publish;
using recording::layout::Communicator;

constexpr int in_progress = 7;  // from a communicator that does not block

Communicator* find(std::uint64_t handle) {
  if (handle == 0) return nullptr;
  for (Communicator& each : thread.file->communicators) {
    if (std::atomic_ref(each.handle).load(std::memory_order_acquire) == handle) return &each;
  }
  return nullptr;
}

// A destroyed communicator keeps its slot for as long as other slots are free.
void add(const void* made, std::uint64_t id, int rank, int size) {
  const auto handle = reinterpret_cast<std::uint64_t>(made);
  if (handle == 0) return;
  const StateLock lock;
  if (Communicator* stale = find(handle)) publish(stale->handle, 0);
  auto& table = thread.file->communicators;
  auto* place = std::ranges::find(table, 0U, &Communicator::id);
  if (place == table.end()) place = std::ranges::find(table, 0U, &Communicator::handle);
  if (place == table.end()) return;
  publish(place->id, 0);
  place->rank = rank;
  place->size = size;
  place->entered = place->splits = place->collective_ns = place->exchange_ns = 0;
  publish(place->id, id);
  publish(place->handle, handle);
}

void add_made(const Invocation& call) {
  void* const* made = call.address<void*>(Role::communicator);
  if (made == nullptr) return;
  const auto size = static_cast<int>(call[Role::size]);
  if (call.function.effect == Effect::join_all) {
    const std::uint64_t id = mix(mix(hash_seed, getpid()), now());
    for (int rank = 0; rank < size; ++rank) add(made[rank], id, rank, size);
  } else if (call.function.effect == Effect::join) {
    const auto* ids = call.address<const UniqueId>(Role::ids);
    add(*made, ids != nullptr ? word_of(*ids) : call[Role::id], static_cast<int>(call[Role::rank]),
        size);
  } else if (Communicator* original = find(call[Role::original])) {
    // Every member takes part in each split, so all count them alike.
    const std::uint64_t id = mix(mix(original->id, ++original->splits), call[Role::color]);
    // A split that does not block stores its handle later; what is there now may be anything.
    if (call.result == 0) add(*made, id, -1, -1);
  }
}

}  // namespace

std::uint64_t word_of(const UniqueId& id) { return hash_of({id.bytes.data(), id.bytes.size()}); }

void enter_collective(const Invocation& call) {
  const Effect effect = call.function.effect;
  if (effect != Effect::collective && effect != Effect::exchange && effect != Effect::leave) return;
  Communicator* communicator = find(call[Role::communicator]);
  if (communicator == nullptr) return;
  if (effect == Effect::leave) return publish(communicator->handle, 0);
  const std::uint64_t time = call.entry != nullptr ? call.entry->time_ns : now();
  if (effect == Effect::exchange) return publish(communicator->exchange_ns, time);
  const auto small = [&](Role role) {
    return static_cast<std::uint8_t>(std::min(static_cast<std::uint32_t>(call[role]), 255U));
  };
  communicator->collective_ns = time;
  communicator->collectives[communicator->entered % communicator->collectives.size()] = {
      call[Role::elements], static_cast<std::int32_t>(call[Role::root]), call.route.row,
      small(Role::datatype), small(Role::reduction)};
  publish(communicator->entered, communicator->entered + 1);
}

void follow_communicators(const Invocation& call) {
  const Effect effect = call.function.effect;
  const bool has_failed = call.result != 0 && call.result != in_progress;
  if (effect == Effect::collective && has_failed) {
    Communicator* communicator = find(call[Role::communicator]);
    if (communicator != nullptr && communicator->entered != 0) {
      publish(communicator->entered, communicator->entered - 1);
    }
  } else if (!has_failed &&
             (effect == Effect::join || effect == Effect::join_all || effect == Effect::split)) {
    add_made(call);
  }
}

}  // namespace cutriage::injector::cuda
