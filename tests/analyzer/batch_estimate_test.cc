#include "analyzer/recordings/cuda/batch_estimate.h"

#include <gtest/gtest.h>

namespace cutriage::analyzer {
namespace {

using recording::Phase;

// The first step, with 100 bytes of weights and 800 of activations.
recording::TensorOom first_step_in(Phase phase) {
  return {.state = {.bytes = {100, 0, 0, 800, 0, 0}, .builds_graph = true},
          .requested = 200,
          .phase = phase};
}

TEST(BatchEstimate, AtTheLossItCountsWhatBackwardAndAdamWillAdd) {
  const auto estimate = estimate_batch(first_step_in(Phase::forward), {.is_in_loss = true}, 1000)
                            .value_or(BatchEstimate());
  EXPECT_EQ(estimate.fixed, 400);
  EXPECT_EQ(estimate.scaled, 1400);
  EXPECT_TRUE(estimate.assumes_optimizer);
  EXPECT_FALSE(estimate.is_bound);
  EXPECT_LT(estimate.fixed + (estimate.share * estimate.scaled), 1000);
  EXPECT_GT(estimate.fixed + (estimate.share * estimate.scaled), 900);
}

TEST(BatchEstimate, InTheMiddleOfTheFirstPassItIsOnlyABound) {
  recording::TensorOom oom = first_step_in(Phase::forward);
  EXPECT_TRUE(estimate_batch(oom, {}, 1000).value_or(BatchEstimate()).is_bound);
  oom.like_steps = 1;
  oom.most_activations = 1200;
  const auto later = estimate_batch(oom, {}, 1000).value_or(BatchEstimate());
  EXPECT_FALSE(later.is_bound);
  EXPECT_EQ(later.scaled, 1200);
}

TEST(BatchEstimate, GradientsCountUnlessEarlierStepsHadFreedThem) {
  recording::TensorOom oom = first_step_in(Phase::backward);
  oom.state.bytes = {100, 1, 200, 500, 0, 0};
  EXPECT_FALSE(frees_gradients(oom));
  oom.state.backward_passes = 2;
  EXPECT_TRUE(frees_gradients(oom));
  const auto estimate = [&](bool frees, std::uint64_t room) {
    return estimate_batch(oom, {.frees_gradients = frees}, room).value_or(BatchEstimate());
  };
  EXPECT_EQ(estimate(false, 1000).fixed, 400);
  EXPECT_EQ(estimate(true, 1000).fixed, 300);
  EXPECT_EQ(estimate(true, 390).share, 0);
  oom.most_gradients_at_backward = 100;
  EXPECT_FALSE(frees_gradients(oom));
}

TEST(BatchEstimate, NoBatchHelpsInTheOptimizerOrBesideTooLargeAModel) {
  EXPECT_FALSE(estimate_batch(first_step_in(Phase::optimizer), {}, 1000));
  EXPECT_EQ(estimate_batch(first_step_in(Phase::backward), {}, 400)
                .value_or(BatchEstimate{.share = 1})
                .share,
            0);
}

}  // namespace
}  // namespace cutriage::analyzer
