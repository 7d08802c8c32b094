// Finds the ranks that entered another collective than their peers did.
#pragma once

#include <vector>

#include "analyzer/verdict/hangs/odd_rank.h"

namespace cutriage::analyzer {

// Adds each such collective to the graph, with the ranks that made the usual call waiting in it.
std::vector<OddRank> find_mismatches(const LiveStacks& live_stacks,
                                     const std::vector<Communicator>& communicators,
                                     WaitGraph& graph);

}  // namespace cutriage::analyzer
