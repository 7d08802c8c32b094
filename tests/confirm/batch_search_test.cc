#include "confirm/batch/batch_search.h"

#include <gtest/gtest.h>

#include "analyzer/model/evidence.h"
#include "analyzer/model/report.h"
#include "confirm/batch/batch_finding.h"
#include "confirm/run/horizon.h"

namespace cutriage::confirm {
namespace {

struct Found {
  std::uint64_t survived = 0;
  std::uint64_t failed = 0;
  std::size_t runs = 0;
};

// `error_at` gives "" for a size that survives.
Found search_with(std::uint64_t original, std::uint64_t estimate,
                  const std::function<std::string(std::uint64_t)>& error_at) {
  const BatchStart start{{"bs", original, {"bs=" + std::to_string(original)}}, estimate};
  std::vector<Run> runs;
  while (true) {
    const BatchSearch search(start, runs);
    const std::optional<std::uint64_t> size = search.next();
    if (!size || runs.size() > 50)
      return {search.largest_survived(), search.smallest_failed(), runs.size()};
    const std::string error = error_at(*size);
    runs.push_back({.arm = search.arm_for(*size, {}).name,
                    .ending = error.empty() ? Ending::completed : Ending::failed,
                    .batch_size = *size,
                    .failure = {error}});
  }
}

Found search_for(std::uint64_t largest, std::uint64_t original, std::uint64_t estimate = 0) {
  return search_with(original, estimate,
                     [&](std::uint64_t size) { return size > largest ? "gpu-oom" : ""; });
}

TEST(BatchSearch, SmallSizesAreFoundExactlyWhateverTheEstimate) {
  for (std::uint64_t largest = 0; largest < 64; ++largest) {
    for (std::uint64_t estimate = 0; estimate < 64; ++estimate) {
      const Found found = search_for(largest, 64, estimate);
      ASSERT_EQ(found.survived, largest) << estimate;
      ASSERT_EQ(found.failed, largest + 1) << estimate;
      ASSERT_LE(found.runs, estimate == 0 ? 8 : 11) << largest << " from " << estimate;
    }
  }
}

TEST(BatchSearch, LargeSizesAreFoundWithinThreePercent) {
  for (const std::uint64_t largest : {100, 3000, 39999}) {
    const Found found = search_for(largest, 40000);
    EXPECT_LE(found.survived, largest);
    EXPECT_GT(found.failed, largest);
    EXPECT_LE(found.failed - found.survived, found.survived / 32);
    EXPECT_LE(found.runs, 13);
  }
}

TEST(BatchSearch, AGoodEstimateSavesRuns) {
  EXPECT_LE(search_for(42, 512, 40).runs, 4);
  EXPECT_GE(search_for(42, 512).runs, 9);
}

TEST(BatchSearch, AFirstGuessThatIsFarOffStillLeadsToTheLargestSize) {
  for (const std::uint64_t guess : {11, 390}) {
    const Found found = search_for(60, 720, guess);
    EXPECT_EQ(found.survived, 60) << guess;
    EXPECT_LE(found.runs, 13) << guess;
  }
}

TEST(BatchSearch, WhatItFindsReplacesTheEstimateInTheAdvice) {
  const BatchStart start{{"bs", 2, {"bs=2"}}};
  const Arm arm = BatchSearch(start, {}).arm_for(1, {});
  const std::vector<confirm::Run> runs{
      {.arm = arm.name, .ending = Ending::completed, .batch_size = 1}};
  analyzer::Report report;
  report.confirmation = analyzer::Confirmation();
  report.experiments.emplace_back().change = arm.name;
  report.experiments.back().runs = 1;
  report.diagnoses.emplace_back().fixes = {"Lower bs from 2 to about 1.", "Use half precision."};
  add_batch_finding(BatchSearch(start, runs), arm, runs, report);
  ASSERT_EQ(report.diagnoses.front().fixes.size(), 2);
  EXPECT_TRUE(report.diagnoses.front().fixes.front().starts_with("Use bs=1, the largest size"));
  EXPECT_EQ(report.diagnoses.front().fixes.back(), "Use half precision.");
}

TEST(BatchSearch, FourRunsShowThatNothingFits) { EXPECT_EQ(search_for(0, 4096).runs, 4); }

TEST(BatchSearch, ASizeThatTheJobRefusesIsNeitherBound) {
  const Found found = search_with(48, 21, [](std::uint64_t size) {
    if (480 % size != 0) return "AssertionError";
    return size > 18 ? "gpu-oom" : "";
  });
  EXPECT_EQ(found.survived, 16);
  EXPECT_EQ(found.failed, 24);
}

TEST(BatchSearch, TheEstimateIsForTheOptionOfItsPhase) {
  const analyzer::Words command{"a", "--train_batch_size", "8", "--eval_batch_size", "64"};
  analyzer::Evidence evidence;
  const auto start = [&](const analyzer::Words& words) {
    const BatchStart found = batch_start(words, evidence).value_or(BatchStart());
    return found.option.name + " " + std::to_string(found.estimate);
  };
  EXPECT_EQ(start(command), "--train_batch_size 0");
  evidence.events = {
      {.kind = "gpu_tensors", .fields = {{"fitting_batch", 5.0}, {"phase", "evaluation"}}}};
  EXPECT_EQ(start(command), "--eval_batch_size 5");
  EXPECT_EQ(start({"a", "--train_batch_size", "8"}), "--train_batch_size 0");
  EXPECT_EQ(start({"a", "--batch_size", "4"}), "--batch_size 0");
}

TEST(BatchSearch, TheHorizonIsInSamplesAndPastTheOomsOfAllSizes) {
  std::vector<confirm::Run> runs{{.ending = Ending::failed, .progress = {.lines = 10}}};
  const auto passes = [&](std::uint64_t lines) {
    Horizon horizon(runs);
    horizon.extend_for_batch(runs, 64, 16);
    return horizon.is_passed_by({.lines = lines});
  };
  EXPECT_FALSE(passes(160));
  EXPECT_TRUE(passes(170));
  runs.push_back({.arm = "bs=32",
                  .ending = Ending::failed,
                  .progress = {.lines = 100},
                  .batch_size = 32,
                  .failure = {"gpu-oom"}});
  EXPECT_FALSE(passes(800));
  EXPECT_TRUE(passes(810));
}

}  // namespace
}  // namespace cutriage::confirm
