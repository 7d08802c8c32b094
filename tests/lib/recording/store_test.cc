#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "lib/os/files.h"
#include "lib/os/temporary.h"
#include "lib/recording/reader/process_reader.h"
#include "lib/recording/store/gpu_samples.h"
#include "lib/recording/store/own_files.h"
#include "lib/recording/store/process_stacks.h"
#include "lib/recording/store/run_summary.h"

namespace cutriage::recording {
namespace {

TEST(Store, JsonToleratesMissingAndUnknownKeys) {
  const os::TemporaryFolder job(testing::TempDir());
  const auto path = job.path() / "run.json";
  os::replace_file(
      path, R"({"format": 1, "started_ns": 5, "placement": {"job": "j", "new": 1}, "newer": []})");
  const RunSummary run = read_summary(path);
  EXPECT_EQ(run.placement.job, "j");
  EXPECT_EQ(run.ended_ns, 0);
  EXPECT_EQ(parse_gpu_samples(R"({"format": 1, "looks": [{"gpus": [{"new": 1}]}]})", "gpus.json")
                .looks.at(0)
                .gpus.at(0)
                .free,
            not_available);
  EXPECT_EQ(parse_stacks(R"({"format": 1, "threads": [{"frames": [{"function": "f"}]}]})")
                .threads.at(0)
                .frames.at(0)
                .function,
            "f");
}

TEST(Store, CallSitesShareTheirFrames) {
  const Frame caller{.address = 16, .function = "main"};
  const Frame first{.function = "load", .line = 1, .python = true};
  const Frame second{.function = "load", .line = 2, .python = true};
  const std::string text = stacks_text({.sites = {{7, {first, caller}}, {9, {second, caller}}}});
  EXPECT_EQ(text.find("main"), text.rfind("main"));
  const ProcessStacks read = parse_stacks(text);
  ASSERT_EQ(read.sites.size(), 2);
  EXPECT_EQ(read.sites[1].number, 9);
  EXPECT_EQ(read.sites[1].frames.at(0).line, 2);
  EXPECT_EQ(read.sites[1].frames.at(1).function, "main");
  EXPECT_THROW(parse_stacks(R"({"format": 1, "sharing_sites": [{"frames": [0]}]})"),
               std::runtime_error);
}

TEST(Store, AnotherToolsSummaryAndANewerFormatAreRefused) {
  const os::TemporaryFolder job(testing::TempDir());
  os::replace_file(job.path() / "run.json", R"({"format": 1, "loss": 0.5})");
  EXPECT_FALSE(summary_in(job.path()));
  os::replace_file(job.path() / "run.json", R"({"format": 2, "started_ns": 5})");
  EXPECT_THROW(read_summary(job.path() / "run.json"), NewerFormat);
}

TEST(Store, OnlyDeclaredFilesAndEmptyMarksAreOurs) {
  const os::TemporaryFolder job(testing::TempDir());
  for (const char* name :
       {"run.json", "run.json.12.part", "12-0.rec.at-error", "gpu-core-12.nvcudmp"})
    os::replace_file(job.path() / name, "text");
  os::replace_file(job.path() / ".told-gpu-oom", "");
  EXPECT_EQ(own_files_in(job.path()).paths.size(), 5);
  for (const char* name : {"model.pt", "train.log", ".failed"}) {
    os::replace_file(job.path() / name, "text");
    EXPECT_EQ(own_files_in(job.path()).foreign, name);
    std::filesystem::remove(job.path() / name);
  }
}

}  // namespace
}  // namespace cutriage::recording
