// How much of its batch a training step that ran out of GPU memory would have room for.
#pragma once

#include <cstdint>
#include <optional>

#include "lib/recording/reader/tensor_reader.h"

namespace cutriage::analyzer {

struct BatchEstimate {
  double fixed = 0;       // bytes that a step needs whatever its batch
  double scaled = 0;      // bytes that the step's batch needs on top
  double share = 0;       // of the batch, that fits; 0 if the fixed part alone does not
  bool is_bound = false;  // the first forward pass had not ended
  // If it is not 0, `scaled` is stretched from that part of the model to the whole. Else a bound
  // has only what the pass had reached.
  double share_of_model = 0;
  bool assumes_optimizer = false;  // it had not stepped, so Adam on all weights is assumed
};

// `room` is what the pool had, plus what was free. None outside a training step.
std::optional<BatchEstimate> estimate_batch(const recording::TensorOom& oom, bool is_in_loss,
                                            std::uint64_t room);

}  // namespace cutriage::analyzer
