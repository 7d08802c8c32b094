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

// When a kind is full, an event goes from the middle of the wording that is repeated most. The
// first and the last of each wording stay, and so does the one rank that says something else.
// The rank of one that goes is kept as an echo of the first.
class KeptEvents {
 public:
  // The event must quote a line.
  void add(Event event);
  // In the order in which they came.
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

  static void drop_one(Kind& kind);

  std::map<std::string, Kind> kinds_;
  RankDirectory ranks_;
  std::uint64_t arrivals_ = 0;
};

}  // namespace cutriage::analyzer
