// The built-in rules on the events of a job that runs out of a GPU of 1000 MB.

#include <gmock/gmock.h>

#include "analyzer/logs/log_reader.h"
#include "analyzer/rulebook/rule_book.h"
#include "analyzer/verdict/judge.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

using testing::HasSubstr;
using testing::Not;

// Innermost first. A name that begins with a slash is a file of PyTorch.
Stack python_stack(std::initializer_list<std::string> names) {
  Stack stack;
  for (const std::string& name : names) {
    Frame& frame = stack.emplace_back();
    frame.python = true;
    frame.line = 1;
    frame.function = name.starts_with('/') ? "forward" : name;
    frame.file = name.starts_with('/') ? "/env/site-packages/torch" + name : "train.py";
  }
  return stack;
}

Event of_job(const char* kind, Fields fields, Stack stack = {}) {
  fields["device"] = 0.0;
  return {kind, std::move(fields), {}, std::move(stack), {.pid = 7}, {}, true};
}

const RuleBook& built_in_book() {
  static const RuleBook book = parse_rule_book(find_rule_files({}));
  return book;
}

// `tensors` replaces figures of a training step that fills the GPU.
Report verdict_on(Fields tensors, const Stack& stack, std::vector<Event> more = {}) {
  static Judge judge(built_in_book());
  tensors.insert({{"ran_out", true},
                  {"allocated", 9.5e8},
                  {"reserved", 9.9e8},
                  {"requested", 5e7},
                  {"weights", 5e7},
                  {"gradients", 0.0},
                  {"optimizer", 1e8},
                  {"activations", 8e8},
                  {"kept", 0.0},
                  {"leftovers", 0.0},
                  {"other", 0.0},
                  {"temporaries", 0.0},
                  {"phase", "forward"},
                  {"builds_graph", true}});
  const double reserved = std::get<double>(tensors["reserved"]);
  Evidence evidence;
  evidence.events = std::move(more);
  evidence.events.push_back(of_job(
      "device_use",
      {{"ran_out", true}, {"hooked", reserved}, {"capacity", 1e9}, {"free", 1e9 - reserved}}));
  evidence.events.push_back(of_job("gpu_tensors", tensors, stack));
  evidence.events.push_back(of_job("device_oom", {{"requested", tensors["requested"]}}, stack));
  return judge.report(std::move(evidence));
}

std::string cause_of(const Report& report) { return report.diagnoses.at(0).cause; }

std::string words_of(const Report& report) {
  const Diagnosis& best = report.diagnoses.at(0);
  std::string words = best.summary + " " + join(best.fixes);
  for (const Quote& each : best.evidence) words += " " + each.text;
  return words;
}

Stack in_layer() { return python_stack({"/nn/modules/linear.py", "train", "<module>"}); }

Report graph_leak(const Stack& made_in, const Fields& last_straw = {}) {
  const Fields growth{{"grown", 6e8},          {"steps", 50.0},       {"rises", 50.0},
                      {"gains_tensors", true}, {"keeps_graph", true}, {"phase", "forward"}};
  return verdict_on(last_straw, in_layer(), {of_job("tensor_growth", growth, made_in)});
}

TEST(TensorSignatures, LeaksThroughOneHelperDifferByItsCallers) {
  const Report summed = graph_leak(python_stack({"loss_of", "add_metric", "<module>"}));
  const Report listed = graph_leak(python_stack({"loss_of", "log_history", "<module>"}));
  EXPECT_EQ(cause_of(summed), "gpu-oom.leak");
  EXPECT_THAT(words_of(summed), HasSubstr("the call of loss_of in add_metric (train.py:1)"));
  EXPECT_NE(summed.signature, listed.signature);
  Stack edited = python_stack({"loss_of", "add_metric", "<module>"});
  for (Frame& frame : edited) frame.line += 10;
  EXPECT_EQ(graph_leak(edited).signature, summed.signature);
}

TEST(TensorSignatures, ALeakOfTrainingStaysOneIfItsLastStrawFallsInEvaluation) {
  const Stack made_in = python_stack({"add_metric", "<module>"});
  const Report late = graph_leak(made_in, {{"phase", "evaluation"}, {"steps_since_backward", 4.0}});
  EXPECT_EQ(late.signature, graph_leak(made_in).signature);
  EXPECT_THAT(words_of(late), Not(HasSubstr("evaluation")));
}

TEST(TensorSignatures, TooLargeABatchHasOneWhateverItsLastRequest) {
  const Report full = verdict_on({}, in_layer());
  const Report huge = verdict_on(
      {{"requested", 2e9}, {"activations", 1e8}, {"allocated", 2.5e8}, {"reserved", 3e8}},
      in_layer());
  const Report split = verdict_on({{"activations", 6.5e8}, {"allocated", 8e8}}, in_layer());
  EXPECT_EQ(cause_of(full), "gpu-oom.capacity");
  EXPECT_EQ(cause_of(huge), "gpu-oom.huge-request");
  EXPECT_EQ(cause_of(split), "gpu-oom.fragmentation");
  EXPECT_EQ(huge.signature, full.signature);
  EXPECT_EQ(split.signature, full.signature);
}

TEST(TensorSignatures, TooLargeAModelIsAnotherBugThanTooLargeABatch) {
  Fields large{{"weights", 3e8}, {"gradients", 3e8}, {"optimizer", 0.0}, {"activations", 3.5e8}};
  const std::string in_forward = verdict_on(large, in_layer()).signature;
  std::swap(large["optimizer"], large["activations"]);
  large["phase"] = "optimizer";
  EXPECT_EQ(verdict_on(large, python_stack({"/optim/adam.py", "train"})).signature, in_forward);
  EXPECT_NE(verdict_on({}, in_layer()).signature, in_forward);
}

TEST(TensorSignatures, ARequestThatDwarfsItsStepIsABugOfItsOwnOnAGpuOfAnySize) {
  const auto broadcast = [](double requested, const char* function) {
    return verdict_on(
        {{"requested", requested}, {"activations", 5e7}, {"allocated", 2e8}, {"reserved", 2e8}},
        python_stack({function, "train", "<module>"}));
  };
  EXPECT_EQ(cause_of(broadcast(9e8, "distances")), "gpu-oom.capacity");
  EXPECT_EQ(cause_of(broadcast(2e9, "distances")), "gpu-oom.huge-request");
  EXPECT_EQ(broadcast(9e8, "distances").signature, broadcast(2e9, "distances").signature);
  EXPECT_NE(broadcast(9e8, "distances").signature, broadcast(9e8, "overlaps").signature);
  EXPECT_NE(broadcast(9e8, "distances").signature, verdict_on({}, in_layer()).signature);
}

TEST(TensorAdvice, OneLargePassIsEvaluationOnlyAsFarAsItsCallersShow) {
  Fields steady{{"like_steps", 20.0}, {"backward_passes", 20.0}, {"most_activations", 2e8}};
  const Report longer = verdict_on(steady, in_layer());
  EXPECT_THAT(words_of(longer), HasSubstr("larger than any before"));
  EXPECT_THAT(words_of(longer), Not(HasSubstr("no_grad")));

  const Report elsewhere =
      verdict_on(steady, in_layer(), {of_job("untrained_call", {}, python_stack({"score"}))});
  EXPECT_THAT(words_of(elsewhere), HasSubstr("If that call only evaluates"));
  EXPECT_THAT(words_of(elsewhere), Not(HasSubstr("Evaluation")));
  EXPECT_NE(elsewhere.signature, longer.signature);

  steady["phase"] = "evaluation";
  EXPECT_THAT(words_of(verdict_on(steady, in_layer())), HasSubstr("Evaluation keeps its autograd"));
}

TEST(TensorAdvice, AGuessAndABoundAreNotSaidToFit) {
  const Report rough = verdict_on({{"batch", 720.0},
                                   {"is_bound", true},
                                   {"is_rough", true},
                                   {"share_of_model", 0.02},
                                   {"fit_share", 0.016},
                                   {"batch_to_try", 11.0}},
                                  in_layer());
  EXPECT_THAT(words_of(rough), HasSubstr("from 720, with 11 as a first guess"));
  const Report bound = verdict_on(
      {{"batch", 200.0}, {"is_bound", true}, {"fit_share", 0.4}, {"most_share", 0.5}}, in_layer());
  EXPECT_THAT(words_of(bound), HasSubstr("no more than 100 can fit"));
  for (const Report* each : {&rough, &bound})
    EXPECT_THAT(words_of(*each), Not(testing::ContainsRegex("(should|may) fit")));
}

TEST(TensorAdvice, ShardingNeedsSeveralGpus) {
  const Fields adam{{"weights", 2e8}, {"optimizer", 400.0 * (1 << 20)}, {"activations", 1e8}};
  EXPECT_THAT(words_of(verdict_on(adam, in_layer())), Not(testing::ContainsRegex("FSDP|shard")));
  const Event job{"job", {{"command", "torchrun --nproc-per-node 4 train.py"}}};
  EXPECT_THAT(words_of(verdict_on(adam, in_layer(), {job})),
              HasSubstr("400 MiB; sharding it over your 4 GPUs frees 300 MiB on each"));
}

TEST(TensorAdvice, ItIsInTheOptionsOfTheFrameworkOnTheStack) {
  for (const auto& [file, option] :
       {std::pair{"transformers/trainer.py", "per_device_train_batch"},
        {"lightning/pytorch/loops/loop.py", "accumulate_grad_batches"},
        {"accelerate/accelerator.py", "the Accelerator's gradient_acc"},
        {"deepspeed/runtime/engine.py", "train_micro_batch_size"},
        {"vllm/v1/worker/gpu_worker.py", "--gpu-memory-utilization"}}) {
    Stack stack = in_layer();
    stack.at(1).file = std::string("/env/site-packages/") + file;
    EXPECT_THAT(words_of(verdict_on({}, stack)), HasSubstr(option));
  }
}

Report verdict_on_log(const std::string& file, const std::string& function,
                      const std::string& requested = "200.00 MiB") {
  static LogFormats formats(built_in_book());
  static Judge judge(built_in_book());
  Evidence evidence;
  read_log_text(
      "Traceback (most recent call last):\n  File \"/env/site-packages/" + file +
          "\", line 9, in " + function +
          "\n  File \"/env/site-packages/torch/nn/modules/linear.py\", line 9, in forward\n"
          "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate " +
          requested +
          " (GPU 0; 16.00 GiB total capacity; 15.20 GiB already allocated; 50.00 MiB free; "
          "15.30 GiB reserved in total by PyTorch)\n",
      "job.log", formats, evidence);
  return judge.report(std::move(evidence));
}

TEST(TensorAdvice, ALogsStackTellsThePhase) {
  const Report evaluation = verdict_on_log("transformers/trainer.py", "evaluation_loop");
  EXPECT_THAT(words_of(evaluation), HasSubstr("eval_accumulation_steps"));
  EXPECT_THAT(words_of(verdict_on_log("transformers/generation/utils.py", "generate")),
              HasSubstr("Generate fewer sequences"));
  EXPECT_THAT(words_of(verdict_on_log("torch/serialization.py", "load")),
              HasSubstr("map_location"));
  EXPECT_THAT(words_of(verdict_on_log("torch/optim/adam.py", "step")), HasSubstr("8-bit Adam"));

  const Report huge = verdict_on_log("transformers/trainer.py", "evaluation_loop", "20.00 GiB");
  EXPECT_EQ(cause_of(huge), "gpu-oom.huge-request");
  EXPECT_EQ(huge.signature, evaluation.signature);
}

}  // namespace
}  // namespace cutriage::analyzer
