// What a first forward pass that ran out of memory would have needed had it gone on.
//
// A module that was not reached is taken to add what its like in an earlier block did. One that has
// no like is sized from its weights, and so is the output layer.
#pragma once

#include <optional>

#include "lib/recording/reader/tensor_reader.h"

namespace cutriage::analyzer {

struct ProjectedPass {
  double share_called = 0;         // of the modules with weights
  double activations = 0;          // bytes, when the pass reaches its output layer
  double guessed = 0;              // of those, the part of the modules that have no like
  double logits = 0;               // 0 if the output is pooled
  double largest_block = 0;        // before the output layer
  double inputs = 0;               // of the class `other`
  bool assumes_tied_head = false;  // no output layer has weights, so it shares the embedding's
};

// None if the modules were not recorded, or the pass had called none.
std::optional<ProjectedPass> project_pass(const recording::TensorOom& oom);

}  // namespace cutriage::analyzer
