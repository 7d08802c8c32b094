// Finds the odd rank out from stacks alone.
#pragma once

#include <cstdint>
#include <vector>

#include "analyzer/verdict/hangs/positions.h"

namespace cutriage::analyzer {

struct OddPosition {
  enum How : std::uint8_t {
    none,
    outside,   // others wait for ranks or for their GPU, and these do not
    absent,    // all wait like that, but some ranks have no snapshot
    minority,  // most are in one place, and these in another
  };

  How how = none;
  std::vector<Position*> odd;    // all in one place
  std::vector<Position*> usual;  // likewise; empty only if there are no positions
  std::vector<int> absent_ranks;
};

OddPosition find_odd_position(const Positions& positions, int rank_count);

}  // namespace cutriage::analyzer
