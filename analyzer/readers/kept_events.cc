#include "analyzer/readers/kept_events.h"

#include <algorithm>

namespace cutriage::analyzer {

void KeptEvents::add(Event event) {
  constexpr std::ptrdiff_t kept_at_each_end = 24;
  std::deque<Event>& kept = by_kind_[event.kind];
  if (std::ssize(kept) == 2 * kept_at_each_end) kept.erase(kept.begin() + kept_at_each_end);
  kept.push_back(std::move(event));
}

std::vector<Event> KeptEvents::take() {
  std::vector<Event> events;
  for (auto& entry : by_kind_) std::ranges::move(entry.second, std::back_inserter(events));
  by_kind_.clear();
  std::ranges::stable_sort(events, {},
                           [](const Event& event) { return event.quotes.front().line; });
  return events;
}

}  // namespace cutriage::analyzer
