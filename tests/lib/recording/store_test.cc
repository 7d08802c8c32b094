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
