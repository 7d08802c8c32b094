// The graph of waits that stacks alone give, as with Gloo or MPI. A stack names no group, so
// whoever waits for ranks or for its GPU may wait, at some remove, for each of the others.
#pragma once

#include <vector>

#include "analyzer/model/rank_groups.h"
#include "analyzer/verdict/hangs/positions.h"

namespace cutriage::analyzer {

struct StackRoots {
  std::vector<Position*> odd;
  bool wait_too = false;        // but in another collective than the rest
  bool is_tie = false;          // no collective has more ranks in it than theirs
  std::vector<int> unseen;      // ranks with no snapshot, for which others may wait
  std::vector<WaitLink> chain;  // empty if the ranks have no numbers
};

StackRoots find_stack_roots(const Positions& positions, const LiveStacks& live_stacks);

}  // namespace cutriage::analyzer
