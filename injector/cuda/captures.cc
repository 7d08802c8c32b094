#include "injector/cuda/captures.h"

#include <algorithm>

#include "injector/call_stack.h"
#include "injector/cuda/state.h"
#include "lib/recording/format/fields.h"

namespace cutriage::injector::cuda {

void Captures::begin(const Invocation& call) {
  auto& graphs = thread.file->graphs;
  if (std::atomic_ref(graphs.captures).load(std::memory_order_relaxed) == 0)
    graphs.first_site = record_site(*thread.file, call.route.caller);
  const StateLock lock;
  add(key_of(call), ++graphs.captures);
  tid_ = thread.tid;
}

void Captures::end(const StreamKey& stream) {
  const StateLock lock;
  const std::uint64_t ended = on(stream);
  for (Place& place : places_) {
    if (ended == 0 || place.capture != ended) continue;
    place = {};
    recording::publish(count_, count_ - 1);
  }
}

std::uint64_t Captures::on(const StreamKey& stream) const {
  if (count_ == 0) return 0;
  const auto found = std::ranges::find_if(
      places_, [&](const Place& place) { return is_same(place.stream, stream); });
  return found != places_.end() ? found->capture : 0;
}

void Captures::add(const StreamKey& stream, std::uint64_t capture) {
  const auto place = std::ranges::find(places_, 0U, &Place::capture);
  if (place == places_.end()) return;
  *place = {stream, capture};
  recording::publish(count_, count_ + 1);
}

}  // namespace cutriage::injector::cuda
