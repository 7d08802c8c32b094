// Merges the live stacks of a job's processes into one tree.
#pragma once

#include "analyzer/model/stack_tree.h"
#include "analyzer/verdict/hangs/positions.h"

namespace cutriage::analyzer {

// Takes each process's Position::thread, and its other threads that run the user's code. The branch
// of the odd rank out comes first, and then the branches with the most ranks.
StackTree merge_stacks(const Positions& positions);

}  // namespace cutriage::analyzer
