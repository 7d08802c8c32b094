// Finds operations that nothing holds back in any of their ranks, and that did not finish. The
// graph of waits misses them where a rank has also left an asynchronous operation open.
#pragma once

#include <set>

#include "analyzer/verdict/hangs/fronts.h"

namespace cutriage::analyzer {

// The ranks of those operations. An operation that has a `stopped` rank needs no other cause.
std::set<int> find_stalled_ranks(const LiveStacks& live_stacks, const Pipelines& pipelines,
                                 const Fronts& fronts, const std::set<int>& stopped);

}  // namespace cutriage::analyzer
