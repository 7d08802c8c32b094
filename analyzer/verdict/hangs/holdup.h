// Follows the waits of all ranks to their roots.
#pragma once

#include <functional>
#include <set>
#include <vector>

#include "analyzer/verdict/hangs/dumps.h"
#include "analyzer/verdict/hangs/odd_rank.h"
#include "analyzer/verdict/hangs/positions.h"

namespace cutriage::analyzer {

struct Holdup {
  std::vector<OddRank> odd;  // by rank
  std::set<int> suspects;    // waits lead to them too, but the evidence does not single one out
  // Operations that all their ranks have entered, and that did not finish.
  std::vector<const Operation*> stalls;
  bool looks_healthy = false;  // nothing says that the job was stuck, and its dumps show it at work
};

// Null if there is no snapshot of that rank.
using PositionOfRank = std::function<const Position*(int)>;

// Adds to the graph the operations that only an OddRank names.
Holdup find_holdup(const LiveStacks& live_stacks, const std::vector<Communicator>& communicators,
                   const DumpReview& dumps, const PositionOfRank& position_of, bool is_stuck,
                   WaitGraph& graph);

}  // namespace cutriage::analyzer
