#include "analyzer/recordings/cuda/projected_pass.h"

#include <gtest/gtest.h>

#include "analyzer/recordings/cuda/batch_estimate.h"

namespace cutriage::analyzer {
namespace {

// A language model in fp32, 256 wide, with 8000 words and a batch of 1000 tokens.
constexpr std::uint64_t row = 1024;
constexpr std::uint64_t stream = 1000 * row;
constexpr std::uint64_t words = 8000;
constexpr double all_logits = 1000.0 * words * 4;

struct Call {
  recording::WeightedModule module;
  std::uint64_t output;
  std::uint64_t gain;
};

// Each block keeps 16 times the stream, which is more than its weights suggest.
std::vector<Call> blocks(int count) {
  std::vector<Call> calls{{{"Embedding", words * row, words * row}, stream, stream}};
  for (int i = 0; i < count; ++i) {
    calls.push_back({{"LayerNorm", row, row}, stream, stream});
    calls.push_back({{"Linear", 1024 * row, 4 * row}, 4 * stream, 14 * stream});
    calls.push_back({{"Linear", 1024 * row, row}, stream, stream});
  }
  return calls;
}

std::vector<Call> with_head(std::vector<Call> calls, std::uint64_t outputs) {
  calls.push_back({{"Linear", outputs * row, outputs * 4}, 0, 0});
  return calls;
}

recording::TensorOom cut_short(const std::vector<Call>& calls, std::uint32_t called) {
  recording::TensorOom oom{.state = {.builds_graph = true}, .phase = recording::Phase::forward};
  for (const Call& call : calls) {
    recording::WeightedModule& module = oom.modules.emplace_back(call.module);
    if (oom.modules.size() > called) continue;
    module.turn = oom.modules.size();
    module.allocated_before = oom.state.allocated;
    module.largest_block = oom.requested = call.output;
    if (module.turn < called) oom.state.allocated += call.gain;
  }
  oom.state.bytes.at(static_cast<std::size_t>(recording::TensorClass::activations)) =
      oom.state.allocated;
  return oom;
}

ProjectedPass projected(const std::vector<Call>& calls, std::uint32_t called) {
  return project_pass(cut_short(calls, called)).value_or(ProjectedPass());
}

TEST(ProjectedPass, BlocksThatWereNotReachedAddWhatEarlierOnesDid) {
  for (const std::uint32_t called : {5, 9, 20, 38}) {
    const ProjectedPass pass = projected(with_head(blocks(12), words), called);
    EXPECT_EQ(pass.activations, (1 + (12 * 16)) * stream) << called;
    EXPECT_EQ(pass.guessed, 0) << called;
    EXPECT_EQ(pass.logits, all_logits);
    EXPECT_FALSE(pass.assumes_tied_head);
  }
}

TEST(ProjectedPass, BeforeAnyBlockHasRunItSaysThatItGuesses) {
  const ProjectedPass pass = projected(with_head(blocks(12), words), 2);
  EXPECT_EQ(pass.guessed, pass.activations - stream);
  EXPECT_GT(pass.activations, stream * 12 * 10);
}

TEST(ProjectedPass, AModelThatEndsInANormSharesItsEmbeddingAndAClassifierDoesNot) {
  std::vector<Call> calls = blocks(4);
  calls.push_back({{"LayerNorm", row, row}, stream, stream});
  EXPECT_TRUE(projected(calls, 6).assumes_tied_head);
  EXPECT_EQ(projected(calls, 6).logits, all_logits);
  EXPECT_EQ(projected(with_head(calls, 2), 6).logits, 1000 * 2 * 4);
}

TEST(ProjectedPass, NeitherANarrowNormNorAnEmbeddingThatIsCalledByAnotherNameMisleadsIt) {
  std::vector<Call> calls = with_head(blocks(4), words);
  calls.insert(calls.begin() + 1, {{"RMSNorm", row / 2, row / 2}, stream, stream});
  recording::TensorOom oom = cut_short(calls, 7);
  EXPECT_EQ(project_pass(oom).value_or(ProjectedPass()).logits, all_logits);
  oom.modules.front().turn = 0;
  EXPECT_EQ(project_pass(oom).value_or(ProjectedPass()).logits, all_logits);
}

TEST(ProjectedPass, TwiceTheChannelsHaveAQuarterOfThePixels) {
  const std::vector<Call> calls{{{"Conv2d", 9 * row, 9 * row}, stream, stream},
                                {{"BatchNorm2d", row, 512}, stream, stream},
                                {{"Conv2d", 18 * row, 18 * row}, 0, 0},
                                {{"BatchNorm2d", 2 * row, 512}, 0, 0}};
  const ProjectedPass pass = projected(with_head(calls, 1000), 2);
  EXPECT_EQ(pass.activations, 3 * stream);
  EXPECT_EQ(pass.logits, 0);
}

TEST(ProjectedPass, WithoutACalledModuleThereIsNone) {
  EXPECT_FALSE(project_pass(cut_short({}, 0)));
  EXPECT_FALSE(project_pass(cut_short(blocks(2), 0)));
}

bool is_rough_after(const std::vector<Call>& calls, std::uint32_t called) {
  return estimate_batch(cut_short(calls, called), {}, 10 * stream)
      .value_or(BatchEstimate())
      .is_rough;
}

TEST(ProjectedPass, ItIsRoughUntilABlockHasRunAndUntilADecoderHasItsInput) {
  std::vector<Call> calls = with_head(blocks(12), words);
  EXPECT_TRUE(is_rough_after(calls, 2));
  EXPECT_FALSE(is_rough_after(calls, 9));
  calls.insert(calls.begin() + 19, {{"Embedding", 64 * row, 64 * row}, stream, stream});
  EXPECT_TRUE(is_rough_after(calls, 9));
  EXPECT_FALSE(is_rough_after(calls, 30));
}

TEST(ProjectedPass, ManyModulesThatAreGuessedToBeSmallStillMakeItRough) {
  std::vector<Call> calls = blocks(4);
  calls.insert(calls.end(), 4, {{"Gate", 512, 512}, 0, 0});
  calls = with_head(calls, 2);
  EXPECT_EQ(projected(calls, 9).guessed, 0);
  EXPECT_TRUE(is_rough_after(calls, 9));
}

TEST(ProjectedPass, ABlockThatAllLayersShareGivesOnlyABound) {
  recording::TensorOom oom = cut_short(with_head(blocks(1), 2), 4);
  oom.state.bytes.at(static_cast<std::size_t>(recording::TensorClass::activations)) =
      oom.state.allocated = 99 * stream;
  const auto estimate = estimate_batch(oom, {}, 50 * stream).value_or(BatchEstimate());
  EXPECT_FALSE(estimate.projected);
  EXPECT_EQ(estimate.most_share, 0.5);
}

TEST(ProjectedPass, ASingleBlockMayRunManyTimes) {
  std::vector<Call> calls = blocks(2);
  EXPECT_FALSE(projected(with_head(calls, 2), 6).may_repeat_block);
  calls.at(5) = calls.at(6) = {{"Linear", 256 * row, row}, stream, stream};
  EXPECT_TRUE(projected(with_head(calls, 2), 7).may_repeat_block);
  EXPECT_TRUE(is_rough_after(with_head(calls, 2), 7));
}

std::vector<Call> under_autocast(std::vector<Call> calls) {
  for (Call& call : calls) call.output /= call.module.name == "Linear" ? 2 : 1;
  return calls;
}

TEST(ProjectedPass, AutocastsCopiesOfTheWeightsDoNotShrinkWithTheBatch) {
  const auto estimate = [](const std::vector<Call>& calls) {
    return estimate_batch(cut_short(calls, 5), {}, 10 * stream).value_or(BatchEstimate());
  };
  const std::vector<Call> calls = with_head(blocks(2), words);
  const double copies = ((4.0 * 1024) + words) * row / 2;
  EXPECT_EQ(estimate(calls).fixed, 0);
  EXPECT_EQ(estimate(under_autocast(calls)).fixed, copies);
  EXPECT_EQ(estimate(under_autocast(calls)).scaled, (33 * stream) + (3.5 * all_logits) - copies);
}

TEST(ProjectedPass, ALossThatAsksForHalfLogitsIsNotTakenToNeedHalfAsMuch) {
  std::vector<Call> calls = with_head(blocks(2), words);
  calls.back().output = static_cast<std::uint64_t>(all_logits);
  const auto estimate =
      estimate_batch(cut_short(under_autocast(calls), 8), {.is_in_loss = true}, 10 * stream)
          .value_or(BatchEstimate());
  EXPECT_EQ(estimate.scaled + estimate.fixed, (33 * stream) + (3 * all_logits));
}

TEST(ProjectedPass, BackwardAddsNothingForALargeOutputThatItReachesLast) {
  std::vector<Call> calls = with_head(blocks(4), 2);
  calls.front().output = calls.front().gain = 20 * stream;
  EXPECT_EQ(projected(calls, 9).added_by_backward, 7 * stream);
}

TEST(ProjectedPass, TheEstimateAddsTheLossAndBackward) {
  const recording::TensorOom oom = cut_short(with_head(blocks(2), words), 5);
  const auto scaled = [&](PlaceInStep place) {
    return estimate_batch(oom, place, 10 * stream).value_or(BatchEstimate()).scaled;
  };
  EXPECT_EQ(scaled({}), (33 * stream) + (4 * all_logits));
  EXPECT_LT(scaled({.drops_logits = true}), scaled({}));
}

}  // namespace
}  // namespace cutriage::analyzer
