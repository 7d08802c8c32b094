#include "analyzer/recordings/cuda/batch_estimate.h"

#include <algorithm>
#include <cmath>

namespace cutriage::analyzer {
namespace {

// Smaller blocks split the large ones that a step frees. The gaps took up to 13% in trials.
constexpr double usable_share = 0.87;
// An optimizer that has no state after so many backward passes is taken to need none.
constexpr std::uint32_t most_accumulated_passes = 32;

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
  double to_come = requested;
  if (oom.phase == Phase::backward) {
    to_come = std::max(requested, (2 * requested) - static_cast<double>(state.in_flight));
  } else if (place.is_in_loss) {
    to_come = 3 * requested;
  }
  double needed = bytes(activations) + to_come;
  if (const auto pass = project_pass(oom);
      pass && (estimate.is_bound || std::abs(pass->logits - requested) < 0.1 * requested)) {
    // The logits, their log-softmax and the gradients of both; or else two gradients in a block.
    // Logits that are dropped before backward leave a block that smaller ones split.
    const double copies = place.drops_logits ? 3.5 : 4;
    const double on_top = std::max(copies * pass->logits, pass->logits + (2 * pass->largest_block));
    needed = std::max(needed, pass->activations + on_top) + pass->inputs;
    estimate.fixed -= pass->inputs;
    if (estimate.is_bound) estimate.projected = pass;
  }
  estimate.scaled = std::max(needed, static_cast<double>(oom.most_activations)) + leftovers;
  if (estimate.scaled <= 0) return std::nullopt;
  const double left = static_cast<double>(room) - estimate.fixed;
  estimate.share = std::clamp(usable_share * left / estimate.scaled, 0.0, usable_share);
  return estimate;
}

}  // namespace cutriage::analyzer
