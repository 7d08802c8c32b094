// Finds the ranks that never entered a collective, or entered another.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analyzer/verdict/hangs/positions.h"

namespace cutriage::analyzer {

struct OddCollective {
  enum How : std::uint8_t {
    another,  // at the same sequence number, the odd ranks entered a different collective
    order,    // they wait in another communicator, for ranks that wait for them in this one
    behind,   // they never entered it
    extra,    // only they entered it
    silent,   // the others wait in it, and nothing is known of the odd ranks
  };

  How how = behind;
  std::uint64_t number = 0;
  const CollectiveLog* odd_log = nullptr;  // of the first odd rank; null for `silent`
  const CollectiveLog* usual_log = nullptr;
  std::vector<int> odd;  // ascending, like `others`
  std::vector<int> others;
  CollectiveLog::Entry own;
  CollectiveLog::Entry usual;
  const CollectiveLog* other_log = nullptr;  // for `order`: where the first odd rank waits
};

// Ranks differ in their counts whenever a job runs, so a difference counts only if `is_stuck`. A
// Flight Recorder dump is taken to mean that the job is stuck. `known_ranks` are those that the job
// had.
std::optional<OddCollective> find_odd_collective(const LiveStacks& live_stacks,
                                                 const Positions& positions, bool is_stuck,
                                                 const std::vector<int>& known_ranks);

}  // namespace cutriage::analyzer
