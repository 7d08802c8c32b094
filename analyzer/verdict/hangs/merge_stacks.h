#pragma once

#include "analyzer/model/stack_tree.h"
#include "analyzer/verdict/hangs/positions.h"

namespace cutriage::analyzer {

// Of each process its telling thread, and those of its other threads that run the user's code. The
// way to the odd one comes first, and then the ways of the most ranks.
StackTree merge_stacks(const Positions& positions);

}  // namespace cutriage::analyzer
