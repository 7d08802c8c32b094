// How much of PyTorch's pool a training step loses to gaps between its blocks.
#pragma once

#include <vector>

#include "analyzer/recordings/cuda/projected_pass.h"

namespace cutriage::analyzer {

// What grows with the batch, at the step's peak.
struct StepNeed {
  double bytes = 0;
  double largest_block = 0;
  std::vector<ModuleBlocks> blocks;  // as far as they are known
};

// The share of the batch whose tensors and gaps fit in `room`. It is well below 1, since the whole
// batch did not fit.
double share_that_fits(const StepNeed& need, double room);

}  // namespace cutriage::analyzer
