// Who waits for whom. A rank waits in operations, and an operation for ranks, so that the graph of
// a collective of N ranks has 2N edges and not N * N.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "analyzer/verdict/hangs/communicators.h"

namespace cutriage::analyzer {

// A collective, a send or a receive that has not finished. The lists ascend.
struct Operation {
  const Communicator* communicator = nullptr;
  std::uint64_t number = 0;  // 0 for a send or a receive
  CollectiveLog::Entry entry;
  const CollectiveLog* witness = nullptr;  // of a rank that waits in it, if that has a log
  std::vector<int> waiting;
  std::vector<int> absent;   // they have not entered it
  std::vector<int> held;     // they have queued it behind something else
  std::vector<int> unknown;  // nothing says whether they have entered it
  std::vector<int> present;  // where nobody is missing: the ranks that are in it

  [[nodiscard]] bool is_exchange() const { return number == 0; }
  // Those whom it waits for.
  [[nodiscard]] std::vector<int> awaited() const;
};

struct WaitGraph {
  std::deque<Operation> operations;
  // Has each rank of which a log or a dump tells. Its oldest operation comes first.
  std::map<int, std::vector<const Operation*>> waits;

  [[nodiscard]] bool is_waiting(int rank) const;
};

// Ranks differ in their counts whenever a job runs, so only dumps count unless `is_stuck`.
WaitGraph build_wait_graph(const LiveStacks& live_stacks,
                           const std::vector<Communicator>& communicators, bool is_stuck);

// The collective of that number, with nobody waiting in it yet.
Operation collective_of(const Communicator& communicator, std::uint64_t number);

}  // namespace cutriage::analyzer
