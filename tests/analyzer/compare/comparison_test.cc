#include "analyzer/compare/comparison.h"

#include <gmock/gmock.h>

namespace cutriage::analyzer {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Texts = std::vector<std::string>;

constexpr double gib = 1U << 30U;

Texts listed(const Comparison& comparison, std::string Difference::* member) {
  Texts texts;
  for (const Difference& each : comparison.differences) texts.push_back(each.*member);
  return texts;
}

Texts changes_between(const Texts& good, const Texts& bad) {
  return listed(compare({.command = good}, {.failed = true, .command = bad}), &Difference::change);
}

Outline with_gpus(const std::vector<double>& peaks) {
  Outline run{.gpu_source = "recording"};
  for (const double peak : peaks)
    run.gpus.push_back({{peak * gib}, std::nullopt, "", static_cast<int>(run.gpus.size())});
  return run;
}

Outline with_torch(const std::string& version) {
  return {.software = {{"torch", {"package", "torch", version}}}};
}

TEST(Comparison, OptionsAreComparedByNameWhereverTheyStand) {
  EXPECT_THAT(changes_between({"train", "--lr", "1", "--batch", "8"},
                              {"train", "--batch", "64", "--lr", "1"}),
              ElementsAre("--batch 64 => --batch 8"));
}

TEST(Comparison, AProfilerAndItsOptionsAreOneChange) {
  EXPECT_THAT(changes_between({"train"}, {"nsys", "profile", "--stats=true", "train"}),
              ElementsAre("nsys profile --stats=true =>"));
}

TEST(Comparison, AnOutputFolderComesAfterOtherArguments) {
  EXPECT_THAT(changes_between({"t", "--output=a", "--n=1"}, {"t", "--output=b", "--n=2"}),
              ElementsAre("--n=2 => --n=1", "--output=b => --output=a"));
}

TEST(Comparison, AMissingVariableCountsOnlyIfBothEnvironmentsAreWhole) {
  const Outline bad{
      .failed = true, .variables = {{"NCCL_ALGO", "Tree"}}, .has_all_variables = true};
  EXPECT_THAT(listed(compare({.has_all_variables = true}, bad), &Difference::change),
              ElementsAre("unset NCCL_ALGO"));
  const Comparison partial = compare({}, bad);
  EXPECT_THAT(partial.differences, IsEmpty());
  EXPECT_THAT(partial.notes, ElementsAre("Only B shows its whole environment."));
}

TEST(Comparison, AShorterVersionMayBeTheSame) {
  EXPECT_THAT(compare(with_torch("2.1"), with_torch("2.1.2")).differences, IsEmpty());
  EXPECT_THAT(listed(compare(with_torch("2.1"), with_torch("2.10")), &Difference::text),
              ElementsAre("torch is 2.10 in B, and 2.1 in A."));
}

TEST(Comparison, ASmallChangeOfGpuMemoryIsNoise) {
  EXPECT_THAT(compare(with_gpus({10}), with_gpus({10.1})).differences, IsEmpty());
  EXPECT_THAT(listed(compare(with_gpus({10}), with_gpus({20})), &Difference::text),
              ElementsAre("Peak GPU memory is 20 GiB in B and 10 GiB in A (2 times)."));
}

TEST(Comparison, ReplicasOfAModelSaveNoMemory) {
  EXPECT_THAT(compare(with_gpus({8}), with_gpus({8, 8})).differences.at(0).text,
              HasSubstr("more GPUs saved no memory"));
}

TEST(Comparison, ACallSiteThatOnlyMovedIsTheSameSite) {
  const auto holding = [](int line, double bytes) {
    return Outline{.is_recorded = true, .sites = {{false, "load", "data.py", line, bytes}}};
  };
  EXPECT_THAT(compare(holding(10, gib), holding(14, gib)).differences, IsEmpty());
  EXPECT_THAT(listed(compare(holding(10, gib), holding(14, 3 * gib)), &Difference::text),
              ElementsAre("load (data.py:14) holds 3 GiB of host memory in B, and 1 GiB in A."));
}

TEST(Outline, LeavesOutSecretsAndCutriagesOwnPreload) {
  const Evidence evidence{.command = {"train", "--password", "hunter2"},
                          .environment = {{"LD_PRELOAD", "/a/libcutriage.so:/b/libx.so"}}};
  const Outline outline = outline_of("run", evidence, {});
  EXPECT_THAT(outline.command, ElementsAre("train", "--password", "***"));
  EXPECT_EQ(outline.variables.at("LD_PRELOAD"), "/b/libx.so");
}

}  // namespace
}  // namespace cutriage::analyzer
