#include "analyzer/recordings/cuda/batch_estimate.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "analyzer/recordings/cuda/model_layers.h"
#include "analyzer/recordings/cuda/pool_gaps.h"

namespace cutriage::analyzer {
namespace {

using recording::Phase;
using recording::TensorClass;
using recording::TensorOom;

constexpr double most_guessed_share = 0.15;
// An optimizer that has no state after so many backward passes is taken to need none.
constexpr std::uint32_t most_accumulated_passes = 32;
constexpr std::uint64_t most_tensors_of_loss = 4;
// With outputs in half precision, the optimizer's state often splits their segment, and not a
// larger one in fp32. Trials lost from a third of the largest block to all of it.
constexpr double gap_beside_half_outputs = 0.8;

double bytes_of(const recording::BytesByClass& bytes, TensorClass of) {
  return static_cast<double>(bytes.at(static_cast<std::size_t>(of)));
}

bool is_near(double value, double wanted) { return std::abs(value - wanted) < 0.1 * wanted; }

// The bytes of all gradients. A backward pass may have made only the first of them.
double trained_of(const TensorOom& oom) {
  const double weights = bytes_of(oom.state.bytes, TensorClass::weights);
  const double gradients = bytes_of(oom.state.bytes, TensorClass::gradients);
  const double optimizer = bytes_of(oom.state.bytes, TensorClass::optimizer);
  if (oom.state.backward_passes != 0 && gradients != 0 && oom.phase != Phase::backward)
    return gradients;
  return std::max(gradients, optimizer != 0 ? std::min(weights, optimizer) : weights);
}

double largest_activation(const TensorOom& oom) {
  std::uint64_t largest = oom.requested;
  for (const recording::TensorGroup& group : oom.state.groups) {
    if (group.of == TensorClass::activations && group.count != 0)
      largest = std::max(largest, group.bytes / group.count);
  }
  return static_cast<double>(largest);
}

// A guess that is far too low is a small share of the bytes, so the modules are counted too.
bool is_rough(const ProjectedPass& pass, double scaled) {
  const double unseen = pass.of_unseen_input + (pass.of_unseen_input > 0 ? 4 * pass.logits : 0);
  return pass.may_repeat_block ||
         std::max({pass.guessed / scaled, unseen / scaled, pass.share_unlike}) > most_guessed_share;
}

// Under autocast, cross_entropy keeps its log-softmax in half precision, and a copy in fp32.
bool keeps_softmax_twice(const TensorOom& oom) {
  return std::ranges::any_of(oom.state.groups, [&](const recording::TensorGroup& group) {
    return group.of == TensorClass::activations && group.count <= most_tensors_of_loss &&
           is_near(static_cast<double>(group.bytes), 1.5 * static_cast<double>(oom.requested));
  });
}

// Backward begins with two gradients the size of the loss's input, while all else is still live.
double need_of_what_was_reached(const TensorOom& oom, PlaceInStep place, bool is_half) {
  const auto requested = static_cast<double>(oom.requested);
  const double reached = bytes_of(oom.state.bytes, TensorClass::activations) + requested;
  if (oom.phase != Phase::backward)
    return reached + (place.is_in_loss ? (place.drops_logits ? 1 : 2) * requested : 0);
  if (is_half && keeps_softmax_twice(oom)) return reached;
  return reached + std::max(0.0, requested - static_cast<double>(oom.state.in_flight));
}

// At its peak, the loss has the log-softmax in fp32 and two gradients, or the log-softmax twice and
// one gradient.
double need_of_whole_pass(const TensorOom& oom, const ProjectedPass& pass, PlaceInStep place,
                          bool is_half) {
  const auto requested = static_cast<double>(oom.requested);
  const double live = bytes_of(oom.state.bytes, TensorClass::activations);
  const bool has_half_softmax =
      is_half && place.is_in_loss &&
      (is_near(requested, pass.logits / 2) || is_near(live - pass.activations, pass.logits));
  const double loss = std::max((has_half_softmax ? 2.5 : 3) * pass.logits, pass.added_by_backward);
  const double kept_logits = place.drops_logits ? 0 : pass.logits * (is_half ? 0.5 : 1);
  return std::max(live + requested, pass.activations + loss + kept_logits) + pass.inputs;
}

}  // namespace

bool frees_gradients(const TensorOom& oom) {
  const double now = bytes_of(oom.state.bytes, TensorClass::gradients);
  return oom.state.backward_passes != 0 &&
         2 * std::max(now, static_cast<double>(oom.most_gradients_at_backward)) < trained_of(oom);
}

std::optional<BatchEstimate> estimate_batch(const TensorOom& oom, PlaceInStep place,
                                            std::uint64_t room) {
  using enum TensorClass;
  const recording::TensorState& state = oom.state;
  if (!state.builds_graph || (oom.phase != Phase::forward && oom.phase != Phase::backward))
    return std::nullopt;
  const auto bytes = [&](TensorClass of) { return bytes_of(state.bytes, of); };
  const auto requested = static_cast<double>(oom.requested);
  const auto leftovers = static_cast<double>(state.leftovers);

  BatchEstimate estimate{
      .is_bound = oom.phase == Phase::forward && !place.is_in_loss && oom.like_steps == 0,
      .assumes_optimizer =
          bytes(optimizer) == 0 && state.backward_passes < most_accumulated_passes};
  const double trained = trained_of(oom);
  estimate.fixed = bytes(weights) + trained + bytes(other) + bytes(kept) - leftovers +
                   (estimate.assumes_optimizer ? 2 * trained : bytes(optimizer));
  // When backward ends, the gradients are there in any loop.
  if (place.frees_gradients && estimate.fixed < static_cast<double>(room))
    estimate.fixed -= trained;
  const double left_by_model = static_cast<double>(room) - estimate.fixed + bytes(other);
  estimate.most_share = std::clamp(left_by_model / (bytes(activations) + requested), 0.0, 1.0);

  const auto [is_half, cast_weights] = precision_of(layers_of(oom.modules));
  double needed = need_of_what_was_reached(oom, place, is_half);
  double logits = place.is_in_loss ? requested : 0;
  std::optional<ProjectedPass> pass = project_pass(oom);
  if (pass && oom.phase == Phase::forward &&
      (estimate.is_bound || is_near(requested, pass->logits) ||
       (is_half && is_near(requested, pass->logits / 2)))) {
    logits = pass->logits;
    needed = need_of_whole_pass(oom, *pass, place, is_half);
    estimate.fixed -= pass->inputs;
    if (estimate.is_bound) estimate.projected = pass;
  }
  estimate.scaled = std::max(needed, static_cast<double>(oom.most_activations)) + leftovers;
  if (estimate.scaled <= 0) return std::nullopt;
  if (estimate.projected) estimate.is_rough = is_rough(*estimate.projected, estimate.scaled);
  estimate.fixed += cast_weights;
  if (cast_weights < estimate.scaled) estimate.scaled -= cast_weights;

  const double largest = std::max(logits, largest_activation(oom));
  estimate.share =
      share_that_fits({.bytes = estimate.scaled,
                       .largest_block = largest * (is_half ? gap_beside_half_outputs : 1),
                       .blocks = pass ? pass->blocks : std::vector<ModuleBlocks>()},
                      static_cast<double>(room) - estimate.fixed);
  return estimate;
}

}  // namespace cutriage::analyzer
