// The waits that lead to the odd ranks, in a few lines.
#pragma once

#include <string>
#include <vector>

#include "analyzer/model/rank_groups.h"
#include "analyzer/verdict/hangs/holdup.h"

namespace cutriage::analyzer {

// Each waiting rank is listed once, by its shortest way to an odd rank or else to a suspect. Groups
// of one kind share a link.
std::vector<WaitLink> chain_of(const Holdup& holdup, const WaitGraph& graph,
                               const LiveStacks& live_stacks);

// "all_reduce", or "collective" if that is not known.
std::string operation_text(CollectiveLog::Entry entry, const LiveStacks& live_stacks,
                           bool with_shape = false);

// Empty for the default group, and for a communicator that has only a random id.
std::string group_text(const Communicator& communicator);

}  // namespace cutriage::analyzer
