// The stacks of a job's live processes, merged so that what they share is told once.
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
  std::vector<Origin> others;  // the first few of the other processes that do
  std::size_t other_count = 0;
  std::string state;    // of those that go no further: "waiting in all_reduce"
  bool is_odd = false;  // the odd one out ends here
};

using StackTree = std::vector<StackBranch>;

}  // namespace cutriage::analyzer
