// Tells the rules and the report what the graph of waits shows.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/rank_groups.h"
#include "analyzer/verdict/hangs/positions.h"

namespace cutriage::analyzer {

struct WaitsCompared {
  std::optional<Event> odd_collective;  // see rules/hang.yaml for both
  std::optional<Event> flight_dumps;
  std::vector<int> odd;  // ascending, like `suspects`
  std::vector<int> suspects;
  std::vector<WaitLink> chain;
  std::map<int, std::string> stories;
};

// Ranks differ in their counts whenever a job runs, so a difference counts only if `is_stuck`, or
// in Flight Recorder dumps. `known_ranks` are those that the job had.
WaitsCompared compare_waits(LiveStacks& live_stacks, const Positions& positions, bool is_stuck,
                            const std::vector<int>& known_ranks);

}  // namespace cutriage::analyzer
