// Finds the ranks that stopped on the CPU while their GPUs were waiting for others anyway.
//
// A CPU queues work until it synchronizes, or until CUDA's queue is full. So of the ranks that run
// one program, a rank whose GPU is as far as another's must have queued as much as that other.
#pragma once

#include <set>
#include <vector>

#include "analyzer/verdict/hangs/communicators.h"
#include "analyzer/verdict/hangs/pipelines.h"

namespace cutriage::analyzer {

struct ShortQueue {
  int rank = 0;
  bool is_clear = false;  // ranks with the same duties queued more, and not only other ranks
};

// The dumps of the `stale` ranks list as unfinished what has finished, so they are no measure.
std::vector<ShortQueue> find_short_queues(const LiveStacks& live_stacks,
                                          const std::vector<Communicator>& communicators,
                                          const Pipelines& pipelines, const std::set<int>& stale);

}  // namespace cutriage::analyzer
