// The summary file and the exit code that a controller gets.

#include "platforms/controller/outcome.h"
#include "lib/os/files.h"
#include "lib/os/temporary.h"

#include <gtest/gtest.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "analyzer/model/report.h"
#include "lib/recording/store/run_summary.h"

namespace cutriage::controller {
namespace {

std::string verdict_with(bool retry, const std::string& text = "The link went down.") {
  return verdict_of({.failed = true,
                     .diagnoses = {{.cause = "dist.network",
                                    .confidence = analyzer::Confidence::likely,
                                    .retry = retry,
                                    .summary = text,
                                    .fixes = {text}}}},
                    false);
}

class SummaryFile : public testing::Test {
 protected:
  [[nodiscard]] nlohmann::json stored() const { return nlohmann::json::parse(os::read_file(file)); }

  os::TemporaryFolder folder{testing::TempDir()};
  std::string file = folder.path() / "summary.json";
  Outcome outcome{{file, 75}, false};
};

TEST_F(SummaryFile, NamesTheFolderAndClaimsNoEndingWhileTheJobRuns) {
  outcome.begin("/runs/a");
  EXPECT_EQ(stored()["folder"], "/runs/a");
  EXPECT_TRUE(stored()["failed"].is_null());
  EXPECT_TRUE(stored()["retry"].is_null());
}

TEST_F(SummaryFile, TheRetryCodeNeedsAFailureThatARetryCanHelpAndNoCtrlC) {
  outcome.take_verdict(verdict_with(true));
  EXPECT_EQ(outcome.end({.exit_code = 1}, "/runs/a"), 75);
  EXPECT_EQ(stored()["cause"], "dist.network");
  EXPECT_EQ(stored()["exit_code"], 1);
  EXPECT_EQ(outcome.end({.signal = SIGINT}, "/runs/a"), std::nullopt);
  EXPECT_EQ(outcome.end({}, ""), std::nullopt);
  EXPECT_TRUE(stored()["cause"].is_null());
  outcome.take_verdict(verdict_with(false));
  EXPECT_EQ(outcome.end({.exit_code = 1}, "/runs/a"), std::nullopt);
}

TEST_F(SummaryFile, FitsATerminationMessageAndCutsNoCharacter) {
  std::string text = "x";
  for (int i = 0; i < 3000; ++i) text += "\"€";
  outcome.take_verdict(verdict_with(true, text));
  outcome.end({.exit_code = 1}, text);
  EXPECT_LE(std::filesystem::file_size(file), 2048);
  const std::string summary = stored()["summary"];
  ASSERT_TRUE(summary.ends_with("..."));
  EXPECT_GT(summary.size(), 500);
  EXPECT_TRUE(text.starts_with(summary.substr(0, summary.size() - 3)));
}

TEST_F(SummaryFile, BadUsageReplacesAnEarlierSummaryButNoOtherFile) {
  outcome.begin("/runs/a");
  outcome.end_for_bad_usage("unknown option", 125);
  EXPECT_EQ(stored()["exit_code"], 125);
  os::replace_file(file, "import torch\n");
  outcome.disown_earlier_summary();
  outcome.end_for_bad_usage("unknown option", 125);
  EXPECT_EQ(os::read_file(file), "import torch\n");
}

}  // namespace
}  // namespace cutriage::controller
