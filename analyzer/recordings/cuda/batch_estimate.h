// How much of its batch a training step that ran out of GPU memory would have room for.
#pragma once

#include <cstdint>
#include <optional>

#include "analyzer/recordings/cuda/projected_pass.h"
#include "lib/recording/reader/tensor_reader.h"

namespace cutriage::analyzer {

struct BatchEstimate {
  double fixed = 0;       // bytes that a step needs whatever its batch
  double scaled = 0;      // bytes that the step's batch needs on top
  double share = 0;       // of the batch, that fits; 0 if the fixed part alone does not
  bool is_bound = false;  // the first forward pass had not ended
  // The rest of that pass, which `scaled` includes. Without it, a bound has only what was reached.
  std::optional<ProjectedPass> projected;
  bool is_rough = false;  // too much of that projection is a guess for `share` to be within 15%
  double most_share = 0;  // beyond which even what was reached does not fit, with no gaps at all
  bool assumes_optimizer = false;  // it had not stepped, so Adam on all weights is assumed
};

// What is known of the refused request, and of the loop around it.
struct PlaceInStep {
  bool is_in_loss = false;
  bool drops_logits = false;     // the training loop keeps only the loss
  bool frees_gradients = false;  // so that they are never there beside a whole pass's activations
};

// Whether the steps so far show that.
bool frees_gradients(const recording::TensorOom& oom);

// `room` is what the pool had, plus what was free. None outside a training step.
std::optional<BatchEstimate> estimate_batch(const recording::TensorOom& oom, PlaceInStep place,
                                            std::uint64_t room);

}  // namespace cutriage::analyzer
