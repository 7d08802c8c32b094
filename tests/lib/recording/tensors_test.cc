// Plays the allocations of small jobs into a table, and reads the table back.

#include <gtest/gtest.h>

#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "lib/recording/reader/tensor_reader.h"
#include "lib/recording/writer/stack_writer.h"
#include "lib/recording/writer/step_finder.h"
#include "lib/recording/writer/tensor_writer.h"

namespace cutriage::recording {
namespace {

using layout::Birth;
constexpr std::uint64_t tensor_mib = std::uint64_t{1} << 20U;

class PlayedJob {
 public:
  struct Tensor {
    std::uint32_t site = 0;
    std::uint64_t bytes = 0;
    std::uint32_t born = 0;
  };

  // The call site, from 1, is also the holder's index.
  Tensor make(std::uint32_t site, Birth birth, std::uint64_t mib) {
    table_->holder_count = std::max(table_->holder_count, site + 1);
    layout::TensorHolder& holder = table_->holders.at(site);
    holder.site = site;
    holder.birth = birth;
    if (birth == Birth::in_module) holder.phase = Phase::forward;
    const Tensor tensor{site, mib * tensor_mib, add_tensor(*table_, holder, mib * tensor_mib)};
    total_ += tensor.bytes;
    set_pool_totals(*table_, 0, total_, total_);
    return tensor;
  }

  void free(const Tensor& tensor) {
    remove_tensor(*table_, table_->holders.at(tensor.site), tensor.bytes, tensor.born);
    total_ -= tensor.bytes;
    set_pool_totals(*table_, 0, total_, total_);
  }

  void call_model(std::uint32_t line = 1, bool builds_graph = true) {
    steps_->note_model_call(*table_, {line, 0x1000, ++inputs_});
    if (builds_graph) steps_->note_graph_node(*table_);
  }

  void run_backward() {
    begin_backward(*table_);
    end_backward(*table_);
  }

  void run_out() { keep_tensor_oom(*table_, 0, {.moment = {total_, total_}, .time_ns = 1}); }

  layout::TensorTable& table() { return *table_; }
  StepFinder& steps() { return *steps_; }
  [[nodiscard]] DeviceTensors read() const { return parse_tensors(*table_, {}).at(0); }

 private:
  std::unique_ptr<layout::TensorTable> table_ = std::make_unique<layout::TensorTable>();
  std::unique_ptr<StepFinder> steps_ = std::make_unique<StepFinder>();
  std::uint64_t total_ = 0;
  std::uint64_t inputs_ = 0;
};

std::uint64_t mib_of(const TensorState& state, TensorClass of) {
  return state.bytes.at(static_cast<std::size_t>(of)) / tensor_mib;
}

TEST(Tensors, AStepThatPeaksInTheOptimizerStillCountsItsActivations) {
  for (const bool accumulates : {false, true}) {
    PlayedJob job;
    for (int step = 0; step < 2; ++step) {
      job.call_model();
      const PlayedJob::Tensor activations = job.make(1, Birth::in_module, 30);
      begin_backward(job.table());
      job.free(activations);
      const PlayedJob::Tensor gradients = job.make(2, Birth::backward, 10);
      end_backward(job.table());
      job.free(job.make(3, Birth::other, 90));
      if (!accumulates) job.free(gradients);
    }
    job.call_model();
    job.run_out();
    const TensorOom oom = job.read().oom.value_or(TensorOom());
    EXPECT_EQ(oom.most_activations, 30 * tensor_mib);
    EXPECT_EQ(oom.most_gradients_at_backward, accumulates ? 10 * tensor_mib : 0);
  }
}

TEST(Tensors, ThePeakKeepsEachClassAsItWasThen) {
  PlayedJob job;
  job.make(1, Birth::weight, 10);
  for (const std::uint64_t batch : {30, 50, 20}) {
    job.call_model();
    const auto activations = job.make(2, Birth::in_module, batch);
    begin_backward(job.table());
    const auto in_flight = job.make(3, Birth::backward, 5);
    const auto gradients = job.make(4, Birth::backward, 10);
    job.free(in_flight);
    job.free(activations);
    end_backward(job.table());
    job.free(gradients);
  }
  const DeviceTensors read = job.read();
  EXPECT_EQ(read.peak.allocated, 75 * tensor_mib);
  EXPECT_EQ(read.peak.step, 2);
  EXPECT_EQ(mib_of(read.peak, TensorClass::activations), 55);
  EXPECT_EQ(mib_of(read.peak, TensorClass::gradients), 10);
  EXPECT_EQ(read.now.allocated, 10 * tensor_mib);
  EXPECT_EQ(read.history.size(), 2);
  EXPECT_FALSE(read.growth);
}

TEST(Tensors, ALeakIsStillKnownAfterTheExceptionHasFreedIt) {
  PlayedJob job;
  std::vector<PlayedJob::Tensor> list;
  for (int step = 0; step < 30; ++step) {
    job.call_model();
    list.push_back(job.make(1, Birth::in_module, 2));
    job.run_backward();
  }
  job.run_out();
  for (const auto& tensor : list) job.free(tensor);
  const DeviceTensors read = job.read();
  const TensorGrowth growth = read.growth.value_or(TensorGrowth());
  EXPECT_EQ(growth.bytes, 58 * tensor_mib);
  EXPECT_EQ(growth.steps, 29);
  EXPECT_EQ(mib_of(read.oom.value_or(TensorOom()).state, TensorClass::kept), 58);
}

TEST(Tensors, ALeakIsEvaluationsOnlyIfItGrowsThere) {
  for (const bool leaks_in_training : {true, false}) {
    PlayedJob job;
    for (int step = 0; step < 30; ++step) {
      job.call_model();
      if (leaks_in_training) job.make(1, Birth::in_module, 2);
      job.run_backward();
    }
    for (int step = 0; step < 6; ++step) {
      job.call_model(2);
      if (!leaks_in_training) job.make(2, Birth::in_module, 2);
    }
    const TensorGrowth growth = job.read().growth.value_or(TensorGrowth());
    EXPECT_NE(growth.rises, 0);
    EXPECT_EQ(growth.without_backward, !leaks_in_training);
  }
}

TEST(Tensors, AKeptGraphIsNotNamedByTheBatchThatItHolds) {
  PlayedJob job;
  for (int step = 0; step < 10; ++step) {
    job.make(1, Birth::other, 1);
    job.call_model();
    for (const std::uint32_t site : {2, 3}) {
      job.make(site, Birth::in_module, site);
      job.table().holders.at(site).is_in_graph = 1;
    }
  }
  EXPECT_EQ(job.read().growth.value_or(TensorGrowth()).sites, (std::vector<std::uint32_t>{3, 2}));
}

TEST(Tensors, APassIsUntrainedIfNoBackwardFollowedItsLines) {
  for (const std::uint32_t site : {1, 3}) {
    PlayedJob job;
    job.call_model();
    job.free(job.make(1, Birth::in_module, 2));
    job.free(job.make(2, Birth::backward, 2));
    job.run_backward();
    job.call_model(site);
    job.make(site, Birth::in_module, 20);
    job.run_out();
    EXPECT_EQ(job.read().oom.value_or(TensorOom()).trained_elsewhere, site == 3 ? 1 : 0);
  }
}

TEST(Tensors, OutputsOfEverLongerBatchesAreNoLeak) {
  PlayedJob job;
  auto output = job.make(1, Birth::in_module, 1);
  for (std::uint64_t length = 2; length < 40; ++length) {
    job.call_model();
    job.free(std::exchange(output, job.make(1, Birth::in_module, length)));
    job.run_backward();
  }
  EXPECT_FALSE(job.read().growth);
}

TEST(Tensors, AQueueThatFilledLongAgoIsNoLeak) {
  PlayedJob job;
  for (int step = 0; step < 100; ++step) {
    job.call_model();
    if (step < 20) job.make(1, Birth::in_module, 2);
    job.run_backward();
    EXPECT_EQ(job.read().growth.has_value(), step >= 3 && step < 30) << step;
  }
}

TEST(Tensors, AnOomThatAStepFollowedIsForgotten) {
  PlayedJob job;
  job.call_model();
  job.make(1, Birth::in_module, 1);
  job.run_out();
  EXPECT_TRUE(job.read().oom);
  job.call_model();
  EXPECT_FALSE(job.read().oom);
}

TEST(Tensors, TheHistoryOfAMillionStepsKeepsItsHighestPeak) {
  PlayedJob job;
  for (int step = 1; step <= 1'000'000; ++step) {
    job.call_model(1, false);
    job.free(job.make(1, Birth::in_module, step == 1234 ? 9 : 1));
  }
  const DeviceTensors read = job.read();
  EXPECT_EQ(read.steps_in_a_point, 16384);
  ASSERT_EQ(read.history.size(), 62);
  EXPECT_EQ(read.history.front()[3], 9 * tensor_mib);
  EXPECT_EQ(read.history.back()[3], tensor_mib);
}

TEST(StepFinder, SeveralModelsAndViewsBeforeOneBackwardAreOneStep) {
  PlayedJob job;
  const auto train = [&] {
    for (int view = 0; view < 3; ++view) job.call_model(1);
    job.call_model(3);
    job.run_backward();
    return job.table().pace.step;
  };
  const std::uint32_t first = train();
  EXPECT_EQ(train(), first + 1);
  EXPECT_EQ(train(), first + 2);
}

TEST(StepFinder, TheLoopThatLoadsTheDataIsNoStepOnceAModelRuns) {
  PlayedJob job;
  for (int i = 0; i < 10; ++i) {
    TensorRole role;
    job.steps().place(job.table(), 1, i, role);
    job.make(1, Birth::other, 1);
  }
  EXPECT_TRUE(job.read().growth);
  job.call_model();
  const DeviceTensors read = job.read();
  EXPECT_EQ(read.now.step, 1);
  EXPECT_EQ(mib_of(read.now, TensorClass::other), 10);
  EXPECT_FALSE(read.growth);
}

// Frames are innermost first, each a function and its file.
TensorRole role_for(std::initializer_list<std::array<std::string_view, 2>> frames) {
  layout::PythonStack stack{};
  for (const auto& [function, file] : frames) add_python_frame(stack, function, file, 1, 0);
  return role_of(stack);
}

TEST(TensorRoles, TheInnermostTellingFrameDecides) {
  constexpr std::string_view module = "/env/site-packages/torch/nn/modules/module.py";
  constexpr std::string_view adam = "/env/site-packages/torch/optim/adam.py";
  EXPECT_EQ(role_for({{"_apply", module}, {"main", "a.py"}}).birth, Birth::weight);
  EXPECT_EQ(role_for({{"_apply", "a.py"}}).birth, Birth::other);
  EXPECT_EQ(role_for({{"_init_group", adam}, {"step", adam}}).birth, Birth::optimizer);
  EXPECT_EQ(role_for({{"_call_impl", module}, {"step", adam}}).birth, Birth::in_module);
  EXPECT_EQ(role_for({{"training_step", "a.py"}, {"step", adam}}).phase, Phase::unknown);
  const TensorRole temporary = role_for({{"_multi_tensor_adam", adam}, {"step", adam}});
  EXPECT_EQ(temporary.birth, Birth::other);
  EXPECT_EQ(temporary.phase, Phase::optimizer);
  EXPECT_EQ(role_for({{"_call_impl", module}, {"generate", "a.py"}, {"evaluate", "a.py"}}).phase,
            Phase::generation);
  EXPECT_EQ(role_for({{"_call_impl", module}, {"evaluate_actions", "a.py"}}).phase, Phase::forward);
}

TEST(TensorRoles, ZerosBuffersAreWeightsOrGradients) {
  constexpr std::string_view zero = "/env/site-packages/deepspeed/runtime/zero/stage_1_and_2.py";
  EXPECT_EQ(role_for({{"flatten_dense_tensors_aligned", zero}, {"__init__", zero}}).birth,
            Birth::weight);
  const TensorRole partition =
      role_for({{"copy_grads_in_partition", zero}, {"reduce_ipg_grads", zero}});
  EXPECT_EQ(partition.birth, Birth::backward);
  EXPECT_EQ(partition.phase, Phase::backward);
}

TEST(StepFinder, AGraphThatSetsTheModelUpIsNoForwardPass) {
  PlayedJob job;
  job.steps().note_graph_node(job.table());
  job.make(1, Birth::after_module, 10);
  job.call_model();
  EXPECT_EQ(job.read().now.step, 1);
  EXPECT_EQ(mib_of(job.read().now, TensorClass::other), 10);
}

}  // namespace
}  // namespace cutriage::recording
