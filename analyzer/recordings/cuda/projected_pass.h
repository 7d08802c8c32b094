// What a first forward pass that ran out of memory would have needed had it gone on.
//
// A module that was not reached is taken to add what its like in an earlier block did. One that has
// no like is sized from its weights, and so is the output layer.
#pragma once

#include <optional>
#include <vector>

#include "lib/recording/reader/tensor_reader.h"

namespace cutriage::analyzer {

// What one module adds to the pool.
struct ModuleBlocks {
  double size = 0;   // of the largest
  double bytes = 0;  // of all
};

struct ProjectedPass {
  double share_called = 0;       // of the modules with weights
  double activations = 0;        // bytes, when the pass reaches its output layer
  double guessed = 0;            // of those, the part of the modules that have no like
  double share_unlike = 0;       // of the modules, those whose class and weights none that ran has
  double logits = 0;             // 0 if the output is pooled
  double added_by_backward = 0;  // at most, to `activations`, once it is past the output layer
  double inputs = 0;             // of the class `other`
  bool assumes_tied_head = false;  // no output layer has weights, so it shares the embedding's
  // The part of `activations` that follows an embedding that was not reached, as in a decoder. It
  // is sized for as many tokens as the first input has, and so are the logits then.
  double of_unseen_input = 0;
  bool may_repeat_block = false;     // the model has a single block, which has not been left yet
  std::vector<ModuleBlocks> blocks;  // that `activations` are made of
};

// None if the modules were not recorded, or the pass had called none or was calling some again.
std::optional<ProjectedPass> project_pass(const recording::TensorOom& oom);

}  // namespace cutriage::analyzer
