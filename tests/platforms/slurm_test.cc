// Slurm's records, the names of its logs, and which recording tells how a job ended.

#include <gmock/gmock.h>

#include <fstream>

#include "lib/os/temporary.h"
#include "platforms/slurm/logs.h"
#include "platforms/slurm/recordings.h"
#include "platforms/slurm/records.h"

namespace cutriage::slurm {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(SlurmRecords, StepsBelongToTheirJobAndTheLastColumnMayHoldABar) {
  const auto records = parse_records(
      "JobID|State|MaxRSS|WorkDir\n812|FAILED||/a|b\n812.batch|FAILED|5G|\ncut short\n", "");
  ASSERT_EQ(records.size(), 1);
  EXPECT_EQ(records[0].job, (SlurmRow{{"JobID", "812"}, {"State", "FAILED"}, {"WorkDir", "/a|b"}}));
  ASSERT_EQ(records[0].steps.size(), 1);
  EXPECT_EQ(cell_of(records[0].steps[0], "MaxRSS"), "5G");
}

TEST(SlurmRecords, ArrayTasksThatHaveNotStartedAreLeftOut) {
  const auto records = parse_records("JobID|State\n800_2|FAILED\n800_[3-9]|PENDING\n", "");
  ASSERT_EQ(records.size(), 1);
  EXPECT_EQ(cell_of(records[0].job, "JobID"), "800_2");
}

TEST(SlurmRecords, ScontrolAloneGivesTheColumnsOfSacct) {
  const auto records = parse_records("",
                                     "JobId=803 ArrayJobId=800 ArrayTaskId=3 JobName=my job\n"
                                     "   UserId=ann(1000) JobState=TIMEOUT\n   StdErr=(null)\n");
  ASSERT_EQ(records.size(), 1);
  EXPECT_EQ(records[0].source, "scontrol");
  EXPECT_EQ(records[0].job, (SlurmRow{{"JobID", "800_3"},
                                      {"JobIDRaw", "803"},
                                      {"JobName", "my job"},
                                      {"State", "TIMEOUT"},
                                      {"User", "ann"}}));
}

TEST(SlurmRecords, SacctSaysWhoCancelledUnlessScontrolShowsALaterRun) {
  const std::string sacct = "JobID|State|Start\n812|CANCELLED by 0|t1\n812.0|CANCELLED|t1\n";
  const SlurmRecord same = parse_records(sacct, "JobId=812 JobState=CANCELLED StartTime=t1").at(0);
  EXPECT_EQ(cell_of(same.job, "State"), "CANCELLED by 0");
  EXPECT_EQ(same.steps.size(), 1);
  const SlurmRecord later = parse_records(sacct, "JobId=812 JobState=RUNNING StartTime=t2").at(0);
  EXPECT_EQ(cell_of(later.job, "State"), "RUNNING");
  EXPECT_THAT(later.steps, IsEmpty());
}

TEST(SlurmLogs, ATaskNumberOrALongerNumberIsNotTheJobsId) {
  const Paths possible{"slurm-800_12.out", "slurm-1200.out", "slurm-312.out", "train-12.log"};
  EXPECT_EQ(logs_with_id({{"JobID", "12"}}, possible), Paths{"train-12.log"});
  EXPECT_THAT(logs_of({{"JobID", "12"}}, possible), IsEmpty());
  EXPECT_EQ(logs_of({{"JobID", "800_12"}}, possible), Paths{"slurm-800_12.out"});
}

TEST(SlurmLogs, AJobsNameMayEndInANumberAndTheDefaultNameWins) {
  const SlurmRow job{{"JobID", "812"}, {"JobName", "run-2"}};
  EXPECT_EQ(logs_with_id(job, {"run-2_812.out"}), Paths{"run-2_812.out"});
  EXPECT_EQ(logs_of(job, {"run-2_812.out", "slurm-812.out"}), Paths{"slurm-812.out"});
}

TEST(SlurmLogs, NamesGiveTheTasksOfAnArray) {
  EXPECT_THAT(
      tasks_named_by({"slurm-800_3.out", "slurm-1800_4.out", "slurm-800_11.out", "a-800_5.log"},
                     "800"),
      ElementsAre("800_3", "800_11"));
}

TEST(SlurmLogs, EachSymbolOfAPatternFitsOnlyWhatSlurmPutsThere) {
  const os::TemporaryFolder folder(testing::TempDir());
  const auto fits = [&](const std::string& pattern, const std::string& name) {
    const std::filesystem::path log = folder.path() / name;
    std::ofstream(log) << "step 1\n";
    const SlurmRow job{{"JobID", "800_13"}, {"JobIDRaw", "812"},        {"JobName", "net"},
                       {"User", "ann"},     {"WorkDir", folder.path()}, {"StdOut", pattern}};
    const bool is_found = logs_of(job, {}) == Paths{log};
    std::filesystem::remove(log);
    return is_found;
  };
  EXPECT_TRUE(fits("%9x-%u-%A_%3a-%%.out", "net-ann-800_013-%.out"));
  EXPECT_TRUE(fits("%J-%s-%n-%2t.out", "812-batch-0-00.out"));
  EXPECT_TRUE(fits("%j-%r-%S.txt", "812-2-s8FXJCCS3F9Z00.txt"));
  EXPECT_FALSE(fits("%j-%r.txt", "812-eval.txt"));
  EXPECT_TRUE(fits("%N_%j.log", "gpu-07_812.log"));
  EXPECT_TRUE(fits("\\%j[1].log", "%j[1].log"));
  EXPECT_FALSE(fits("%N_%j.log", "eval_step_812.log"));
  EXPECT_FALSE(fits("%N.log", "train.log"));
}

TEST(SlurmLogs, TheScriptNamesTheLogAndTheRunFolder) {
  const os::TemporaryFolder folder(testing::TempDir());
  std::ofstream(folder.path() / "job.sh")
      << "#!/bin/sh\n#SBATCH -o old.txt\n#SBATCH --output=%x-%5j.txt\n"
         "cutriage run --out runs/${SLURM_JOB_ID} -- ./train\n";
  const std::filesystem::path log = folder.path() / "bert-00812.txt";
  std::ofstream(log) << "step 1\n";
  const SlurmRow job{{"JobID", "812"},
                     {"JobIDRaw", "812"},
                     {"JobName", "bert"},
                     {"WorkDir", folder.path()},
                     {"SubmitLine", "sbatch job.sh"}};
  EXPECT_EQ(logs_of(job, {}), Paths{log});
  EXPECT_TRUE(has_jobs_id(job, log));
  EXPECT_FALSE(has_jobs_id(job, folder.path() / "old.txt"));
  EXPECT_EQ(run_folders_named_by(job, {}), Paths{folder.path() / "runs/812"});
}

TEST(SlurmRecordings, TheFirstFailureDecidesUnlessItsCommandRanAgain) {
  const Recording failed{.command = {"train"}, .ending = Recording::Ending::failed};
  std::vector<Recording> recordings{failed, {.command = {"upload"}}};
  EXPECT_EQ(deciding_recording(recordings), &recordings.front());
  recordings.push_back({.command = {"train"}});
  EXPECT_EQ(deciding_recording(recordings), &recordings.back());
  EXPECT_EQ(deciding_recording({}), nullptr);
}

}  // namespace
}  // namespace cutriage::slurm
