// Finds the ranks whose dumps show that they stopped, by comparing their queues.
#pragma once

#include <vector>

#include "analyzer/verdict/hangs/odd_rank.h"

namespace cutriage::analyzer {

struct StoppedQueues {
  std::vector<OddRank> odd;   // a rank may be listed for several reasons, the strongest first
  std::vector<OddRank> idle;  // that need not be holding anybody up
  std::vector<int> suspects;
};

// The operations that the result names are added to the graph, with no edges.
StoppedQueues find_stopped_queues(const LiveStacks& live_stacks,
                                  const std::vector<Communicator>& communicators, WaitGraph& graph);

}  // namespace cutriage::analyzer
