#include "analyzer/test_runs/job_script.h"

#include <gtest/gtest.h>

namespace cutriage::analyzer {
namespace {

std::string after_tests(const std::string& script) {
  return script_of({"bash", "-c", script}).command_after_tests;
}

TEST(JobScript, ARunnerThatIsTheCommandHasNoLaterStep) {
  EXPECT_TRUE(script_of({"python", "-m", "pytest", "tests"}).is_only_a_runner);
  EXPECT_FALSE(script_of({"./ci.sh", "pytest"}).is_only_a_runner);
  EXPECT_FALSE(script_of({"sh", "-c", "pytest; false"}).is_only_a_runner);
}

TEST(JobScript, ACommandThatAlwaysRunsAfterTheTestsGivesTheExitCode) {
  EXPECT_EQ(after_tests("pytest; test -f model.pt"), "test -f model.pt");
  EXPECT_EQ(after_tests("ctest -j8\n./export\n# the end\n"), "./export");
}

TEST(JobScript, NothingIsClaimedWhereTheExitCodeMayBeTheRunners) {
  for (const char* script :
       {"cd tests; pytest", "pytest && ./export", "set -eu; pytest; ./export",
        "pytest; s=$?; ./export; exit $s", "pytest; make check", "if true; then pytest; fi"})
    EXPECT_EQ(after_tests(script), "") << script;
  EXPECT_EQ(script_of({"bash", "-eo", "pipefail", "-c", "pytest; ./export"}).command_after_tests,
            "");
}

}  // namespace
}  // namespace cutriage::analyzer
