// Puts the Flight Recorder dumps of a job's ranks side by side, and sets aside those that do not
// show the moment at which the job stood still.
#pragma once

#include <vector>

#include "analyzer/model/live_stacks.h"

namespace cutriage::analyzer {

// The lists ascend.
struct DumpReview {
  std::size_t whole = 0;  // how many dumps are left
  std::vector<int> cut;
  std::vector<int> late;      // they queued something only after the others had timed out
  std::vector<int> outdated;  // the other ranks have finished collectives that they do not list
  bool job_moved = false;     // between one dump and another
};

// Leaves only the sound dumps in `live_stacks`, each with a log for every group that another lists.
DumpReview review_dumps(LiveStacks& live_stacks);

// If one ring was too small, others may have lost their first operations without showing it.
bool are_queues_whole(const LiveStacks& live_stacks);

// The collective of that number, if the log still has it.
CollectiveLog::Entry entry_of(const CollectiveLog& log, std::uint64_t number);

}  // namespace cutriage::analyzer
