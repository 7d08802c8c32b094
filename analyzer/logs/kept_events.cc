#include "analyzer/logs/kept_events.h"

#include <algorithm>

#include "analyzer/logs/lines/line.h"

namespace cutriage::analyzer {
namespace {

// Hashes the line's letters, and the few numbers that change what such a line means.
std::uint64_t wording_of(const Event& event) {
  std::uint64_t wording = shape_of(event.quotes.front().text);
  if (event.fields.contains("traced")) wording = ~wording;
  for (const char* name : {"exit_code", "signal_number", "sequence", "enqueued", "completed"})
    wording = (31 * wording) + std::hash<double>()(number_of(event, name).value_or(0));
  return wording;
}

void echo(Event& dropped, Event& kept) {
  kept.echoes.merge(dropped.echoes);
  const Origin& origin = dropped.origin;
  if (origin.rank && origin.rank != kept.origin.rank && !dropped.fields.contains("local_rank"))
    kept.echoes.emplace(*origin.rank, origin.host);
}

}  // namespace

void KeptEvents::add(Event event) {
  constexpr std::size_t most_of_a_kind = 64;
  if (event.kind == rank_identity) {
    ranks_.add(std::move(event));
    return;
  }
  if (!event.origin.rank) ranks_.identify(event);
  Kind& kind = kinds_[event.kind];
  if (event.fields.contains("traced")) drop_untraced_twin(event, kind);
  const std::uint64_t wording = wording_of(event);
  ++kind.counts[wording];
  kind.events.push_back({arrivals_++, wording, std::make_unique<Event>(std::move(event))});
  if (kind.events.size() > most_of_a_kind) drop_one(kind);
}

// An exception's line is also read by itself, for logs that have lost the traceback.
void KeptEvents::drop_untraced_twin(const Event& traced, Kind& kind) {
  const auto twin = std::ranges::find_if(kind.events, [&](const Kept& each) {
    const Event& other = *each.event;
    return !other.fields.contains("traced") && other.span.stream == traced.span.stream &&
           other.span.first == traced.span.first && quote_of(other) == quote_of(traced);
  });
  if (twin != kind.events.end()) forget(twin, kind);
}

void KeptEvents::forget(std::vector<Kept>::iterator kept, Kind& kind) {
  if (--kind.counts[kept->wording] == 0) kind.counts.erase(kept->wording);
  kind.events.erase(kept);
}

void KeptEvents::drop_one(Kind& kind) {
  const auto commonest =
      std::ranges::max_element(kind.counts, {}, [](const auto& entry) { return entry.second; });
  auto dropped = kind.events.begin() + (std::ssize(kind.events) / 2);
  auto heir = std::prev(dropped);
  if (commonest->second > 1) {
    std::size_t passed = 0;
    dropped = std::ranges::find_if(kind.events, [&](const Kept& each) {
      return each.wording == commonest->first && passed++ == commonest->second / 2;
    });
    heir = std::ranges::find(kind.events, commonest->first, &Kept::wording);
    echo(*dropped->event, *heir->event);
  }
  heir->event->count += dropped->event->count;
  forget(dropped, kind);
}

std::vector<Event> KeptEvents::take() {
  std::vector<Kept> kept;
  for (auto& entry : kinds_) std::ranges::move(entry.second.events, std::back_inserter(kept));
  kinds_.clear();
  std::ranges::sort(kept, {}, &Kept::arrival);
  std::vector<Event> events;
  events.reserve(kept.size());
  for (Kept& each : kept) ranks_.identify(events.emplace_back(std::move(*each.event)));
  if (std::optional<Event> all = ranks_.take()) events.push_back(std::move(*all));
  return events;
}

}  // namespace cutriage::analyzer
