// A log can repeat itself without end, so only so many events of each kind are kept.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "analyzer/logs/rank_directory.h"
#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

// When a kind is full, the middle event of the most repeated wording is dropped, and its rank joins
// the `echoes` of the first. So the first and last of each wording stay, as does a rank that
// printed something else.
class KeptEvents {
 public:
  // The event must quote a line.
  void add(Event event);
  // In the order in which they were added.
  std::vector<Event> take();

 private:
  struct Kept {
    std::uint64_t arrival;
    std::uint64_t wording;
    std::unique_ptr<Event> event;
  };
  struct Kind {
    std::vector<Kept> events;
    std::map<std::uint64_t, std::size_t> counts;  // by wording
  };

  static void drop_untraced_twin(const Event& traced, Kind& kind);
  static void drop_one(Kind& kind);
  static void forget(std::vector<Kept>::iterator kept, Kind& kind);

  std::map<std::string, Kind> kinds_;
  RankDirectory ranks_;
  std::uint64_t arrivals_ = 0;
};

}  // namespace cutriage::analyzer
