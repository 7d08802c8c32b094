#include "analyzer/recordings/cuda/batch_estimate.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "analyzer/recordings/cuda/pool_gaps.h"

namespace cutriage::analyzer {
namespace {

constexpr double most_guessed_share = 0.15;
// An optimizer that has no state after so many backward passes is taken to need none.
constexpr std::uint32_t most_accumulated_passes = 32;

double largest_activation(const recording::TensorOom& oom) {
  std::uint64_t largest = oom.requested;
  for (const recording::TensorGroup& group : oom.state.groups) {
    if (group.of == recording::TensorClass::activations && group.count != 0)
      largest = std::max(largest, group.bytes / group.count);
  }
  return static_cast<double>(largest);
}

// A guess that is far too low is a small share of the bytes, so the modules are counted too.
bool is_rough(const ProjectedPass& pass, double scaled) {
  const double unseen = pass.of_unseen_input + (pass.of_unseen_input > 0 ? 4 * pass.logits : 0);
  return std::max({pass.guessed / scaled, unseen / scaled, pass.share_unlike}) > most_guessed_share;
}

}  // namespace

std::optional<BatchEstimate> estimate_batch(const recording::TensorOom& oom, PlaceInStep place,
                                            std::uint64_t room) {
  using enum recording::TensorClass;
  using recording::Phase;
  const recording::TensorState& state = oom.state;
  if (!state.builds_graph || (oom.phase != Phase::forward && oom.phase != Phase::backward))
    return std::nullopt;
  const auto bytes = [&](recording::TensorClass of) {
    return static_cast<double>(state.bytes.at(static_cast<std::size_t>(of)));
  };
  const auto requested = static_cast<double>(oom.requested);
  const auto leftovers = static_cast<double>(state.leftovers);

  BatchEstimate estimate{
      .is_bound = oom.phase == Phase::forward && !place.is_in_loss && oom.like_steps == 0,
      .assumes_optimizer =
          bytes(optimizer) == 0 && state.backward_passes < most_accumulated_passes};
  const double trained = state.backward_passes != 0 && bytes(gradients) != 0 ? bytes(gradients)
                         : bytes(optimizer) != 0 ? std::min(bytes(weights), bytes(optimizer))
                                                 : std::max(bytes(weights), bytes(gradients));
  estimate.fixed = bytes(weights) + trained + bytes(other) + bytes(kept) - leftovers +
                   (estimate.assumes_optimizer ? 2 * trained : bytes(optimizer));

  // Backward begins with two gradients the size of the loss's input, while all else is still live.
  double needed = bytes(activations) + requested;
  double logits = place.is_in_loss ? requested : 0;
  if (oom.phase == Phase::backward) {
    needed += std::max(0.0, requested - static_cast<double>(state.in_flight));
  } else if (place.is_in_loss) {
    needed += (place.drops_logits ? 1 : 2) * requested;
  }
  const double left_by_model = static_cast<double>(room) - estimate.fixed + bytes(other);
  estimate.most_share = std::clamp(left_by_model / (bytes(activations) + requested), 0.0, 1.0);

  std::optional<ProjectedPass> pass = project_pass(oom);
  if (pass && oom.phase == Phase::forward &&
      (estimate.is_bound || std::abs(pass->logits - requested) < 0.1 * requested)) {
    // The logits' log-softmax and the gradients of both; or else two gradients in a block.
    logits = pass->logits;
    const double on_top = std::max(3 * logits, pass->added_by_backward);
    needed = std::max(needed, pass->activations + on_top + (place.drops_logits ? 0 : logits));
    needed += pass->inputs;
    estimate.fixed -= pass->inputs;
    if (estimate.is_bound) estimate.projected = pass;
  }
  estimate.scaled = std::max(needed, static_cast<double>(oom.most_activations)) + leftovers;
  if (estimate.scaled <= 0) return std::nullopt;
  if (estimate.projected) estimate.is_rough = is_rough(*estimate.projected, estimate.scaled);
  estimate.share = share_that_fits({.bytes = estimate.scaled,
                                    .largest_block = std::max(logits, largest_activation(oom)),
                                    .blocks = pass ? pass->blocks : std::vector<ModuleBlocks>()},
                                   static_cast<double>(room) - estimate.fixed);
  return estimate;
}

}  // namespace cutriage::analyzer
