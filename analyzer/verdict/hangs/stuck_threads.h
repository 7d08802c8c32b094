// Finds the thread or the worker that a stuck process is really waiting for.
#pragma once

#include "analyzer/verdict/hangs/positions.h"

namespace cutriage::analyzer {

// Sets the fields `blocker` and `blocker_*` of rules/hang.yaml, if the stacks show a thread that
// keeps the GIL from the process, or a forked process at a lock that none of its threads holds.
void add_blocker(const Position& position, const Positions& positions,
                 const LiveStacks& live_stacks, Event& event);

}  // namespace cutriage::analyzer
