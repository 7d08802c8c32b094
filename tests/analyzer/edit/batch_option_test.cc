#include "analyzer/edit/batch_option.h"

#include <gmock/gmock.h>

#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

// The option with half of its size, or "" if none is found.
std::string halved(std::string_view command, bool for_evaluation = false) {
  const auto option = batch_option_of(split_shell(command).front().words, for_evaluation);
  return option ? join(with_batch_size(*option, option->size / 2)) : "";
}

TEST(BatchOption, TheUsualSpellingsAreFound) {
  for (const std::string start :
       {"--batch-size ", "--batch_size=", "--batchSize ", "--bs ", "batch=", "--train_batch_size ",
        "--per_device_train_batch_size ", "--data.batch_size ", "--data.init_args.batch_size=",
        "+datamodule.batch_size=", "train_dataloader.batch_size=", "--micro-batch-size ",
        "model.micro_batch_size=", "--train_micro_batch_size_per_gpu ",
        "--training.local_batch_size ", "--max-num-seqs "})
    EXPECT_EQ(halved("python a.py --lr 3 " + start + "64 --epochs 2"), start + "32");
}

TEST(BatchOption, OtherNumbersAreNotTakenForIt) {
  for (const std::string words :
       {"--global-batch-size 64", "--total_batch_size 64", "--trainer.limit_train_batches 64",
        "--accumulate_grad_batches 4", "--max-num-batched-tokens 64", "--tokenizer_batch_size 64",
        "--auto_find_batch_size 1", "-b 64", "--batch-size auto", "--batch-size 0", "batch=0.7",
        "--batch-size", "batch_size=8,16", "--eval_batch_size 8", "--rampup-batch-size 16 16 100"})
    EXPECT_EQ(halved("python a.py " + words), "") << words;
}

TEST(BatchOption, AGlobalBatchIsLeftAlone) {
  EXPECT_EQ(halved("a --global-batch-size 512 --micro-batch-size 4"), "--micro-batch-size 2");
  EXPECT_EQ(halved("a --train_batch_size 128 --micro_batch_size 4"), "--micro_batch_size 2");
  EXPECT_EQ(halved("a --batch 64 --batch-gpu 8"), "--batch-gpu 4");
  EXPECT_EQ(halved("deepspeed a.py --train_batch_size 128"), "");
  EXPECT_EQ(halved("a data.train_batch_size=1024 actor.ppo_micro_batch_size_per_gpu=4"), "");
}

TEST(BatchOption, EvaluationHasItsOwnOrTheCommonOne) {
  const std::string both = "a --per_device_train_batch_size 4 --per_device_eval_batch_size 16";
  EXPECT_EQ(halved(both), "--per_device_train_batch_size 2");
  EXPECT_EQ(halved(both, true), "--per_device_eval_batch_size 8");
  EXPECT_EQ(halved("a --batch-size 4 --test-batch-size 16", true), "--test-batch-size 8");
  EXPECT_EQ(halved("a --batch-size 4", true), "--batch-size 2");
  EXPECT_EQ(halved("a --per_device_train_batch_size 4", true), "");
}

TEST(BatchOption, ItIsFoundInVariablesAndScripts) {
  EXPECT_EQ(halved("env BATCH_SIZE=8 ./train"), "BATCH_SIZE=4");
  EXPECT_EQ(halved("BATCH_SIZE=8 ./train --batch-size 64"), "--batch-size 32");
  EXPECT_EQ(halved("srun bash -c 'dd bs=512; ./train --batch-size 8 | tee log'"), "--batch-size 4");
  EXPECT_EQ(halved(R"(sh -c 'N=8; ./train --batch-size "$N"')"), "N=4");
  EXPECT_EQ(halved("sh -c './train --batch-size $N'"), "");
}

TEST(BatchOption, TheLastOfARepeatedOptionCountsButRivalsGiveNothing) {
  EXPECT_EQ(halved("a --bs 8 --bs 64"), "--bs 32");
  EXPECT_EQ(halved("a data.batch_size=8 model.batch_size=64"), "");
  EXPECT_EQ(halved("sh -c './a --bs 8 && ./b --bs 64'"), "");
}

}  // namespace
}  // namespace cutriage::analyzer
