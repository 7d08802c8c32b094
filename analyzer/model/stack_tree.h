// The stacks of a job's live processes, merged so that shared frames appear once.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

// A run of frames that some processes share. Its children follow it, one deeper.
struct StackBranch {
  std::size_t depth = 0;
  Stack frames;                // outermost first
  std::vector<int> ranks;      // whose main process passes through it; ascending
  std::vector<Origin> others;  // the first few other processes that pass through it
  std::size_t other_count = 0;
  std::string state;    // of the processes whose stacks end here: "waiting in all_reduce"
  bool is_odd = false;  // the stack of the odd rank out ends here
};

using StackTree = std::vector<StackBranch>;

}  // namespace cutriage::analyzer
