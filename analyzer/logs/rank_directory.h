// The pid and host of each rank, as a log gives them. Thousands of such lines become one event.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

inline constexpr const char* rank_identity = "rank_identity";

class RankDirectory {
 public:
  // An event of the kind rank_identity.
  void add(Event identity);

  // Gives the event the rank and host of its pid. A launcher may have printed only a local rank.
  void identify(Event& event) const;

  // One event with every rank in its `echoes`. None if the log identified no rank.
  std::optional<Event> take() { return std::exchange(all_, std::nullopt); }

 private:
  std::optional<Event> all_;
  // By pid and line, since the containers of one job have the same pids.
  std::map<std::pair<int, std::uint64_t>, Origin> processes_;
};

}  // namespace cutriage::analyzer
