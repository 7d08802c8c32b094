// What a log says of who its ranks are. There may be thousands, so it takes one event in the end.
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

  // Gives the event the rank and host of its pid. A launcher's own number may be only the local
  // one.
  void identify(Event& event) const;

  // Has every rank among its echoes. None if no rank was introduced.
  std::optional<Event> take() { return std::exchange(all_, std::nullopt); }

 private:
  std::optional<Event> all_;
  // By pid and line, since the containers of one job have the same pids.
  std::map<std::pair<int, std::uint64_t>, Origin> processes_;
};

}  // namespace cutriage::analyzer
