// Tells which of a rank's queued operations nothing earlier in its queue holds back.
//
// A dump does not say whether a call was asynchronous. But if one rank has finished an operation
// while an earlier one is open, the earlier one holds it back in no rank that runs that program.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "analyzer/verdict/hangs/pipelines.h"

namespace cutriage::analyzer {

std::size_t end_of_batch(QueueSpan queue, std::size_t start);

// What a rank's GPU may be blocked by: its first operation that nothing has overtaken, and the
// asynchronous ones before it, for which the rank may since have begun to wait.
QueueSpan front_of(QueueSpan queue);

// The batch that heads the queue, if it is too large to be followed peer by peer.
QueueSpan large_batch_of(QueueSpan queue);

class Fronts {
 public:
  Fronts(const LiveStacks& live_stacks, const Pipelines& pipelines);

  // Oldest first. Some that are free may be missing, for want of a rank that shows it.
  [[nodiscard]] std::span<const QueuedOperation* const> free_of(int rank) const;
  [[nodiscard]] bool is_free(int rank, const QueuedOperation& own) const;

  // The sends and receives of the rank's queue that may finish only together with this one. Empty
  // if they are more than the stage of a pipeline has.
  [[nodiscard]] QueueSpan batch_of(int rank, const QueuedOperation& own) const;

 private:
  void note_witness(int rank, QueueSpan queue);
  [[nodiscard]] bool can_overtake(int rank, const QueuedOperation& earlier,
                                  const QueuedOperation& later) const;

  const LiveStacks* live_stacks_;
  const Pipelines* pipelines_;
  // The queues in which the operation at a place has been overtaken, by the hash of their fronts.
  std::map<ProgramPlace, std::map<std::size_t, QueueSpan>> witnesses_;
  std::set<ProgramPlace> batch_starts_;  // some rank has finished the operation before
  std::map<int, std::vector<const QueuedOperation*>> free_;
};

}  // namespace cutriage::analyzer
