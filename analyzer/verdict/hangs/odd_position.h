// Finds the odd rank out from stacks alone.
#pragma once

#include <cstdint>
#include <vector>

#include "analyzer/model/rank_groups.h"
#include "analyzer/verdict/hangs/positions.h"

namespace cutriage::analyzer {

struct OddPosition {
  enum How : std::uint8_t {
    none,
    outside,   // others wait for ranks or for their GPU, and these do not
    differ,    // all wait for ranks, but in different collectives
    absent,    // all wait like that, but some ranks have no snapshot
    minority,  // most are in one place, and these in another
  };

  How how = none;
  bool is_tie = false;              // they differ, and either side may be the one that is wrong
  std::vector<Position*> odd;       // all in one place
  std::vector<Position*> usual;     // likewise; empty only if there are no positions
  std::vector<Position*> also_odd;  // in other places than `odd`
  std::vector<int> absent_ranks;
  std::vector<WaitLink> chain;
};

OddPosition find_odd_position(const Positions& positions, const LiveStacks& live_stacks);

}  // namespace cutriage::analyzer
