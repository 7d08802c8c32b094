// What cutriage run makes of its options and its command before the job starts.

#include <gmock/gmock.h>

#include <cstdlib>

#include "lib/os/files.h"
#include "lib/os/temporary.h"
#include "pipeline/preflight.h"
#include "pipeline/run_job.h"
#include "pipeline/run_variables.h"

namespace cutriage::pipeline {
namespace {

using testing::ElementsAre;

TEST(RunVariables, OnlyTheRulesAreAListAndAnEmptyValueIsNone) {
  setenv("CUTRIAGE_RULES", "a::b", 1);
  setenv("CUTRIAGE_SUMMARY_FILE", "a:b", 1);
  setenv("CUTRIAGE_GROUP", "", 1);
  EXPECT_THAT(inherited_values("rules"), ElementsAre("a", "b"));
  EXPECT_THAT(inherited_values("summary-file"), ElementsAre("a:b"));
  EXPECT_THAT(inherited_values("group"), ElementsAre());
  for (const char* option : {"rules", "summary-file", "group"})
    unsetenv(variable_of(option).c_str());
}

TEST(RunTimes, ZeroIsATimeOnlyWhereItMeansNoLimit) {
  EXPECT_EQ(parse_time("--timeout", "10m").count(), 600);
  EXPECT_EQ(parse_time("--hang-timeout", "0", true).count(), 0);
  for (const char* text : {"0", "-1", "soon", "nan", "1e12"})
    EXPECT_THROW(parse_time("--timeout", text), std::invalid_argument) << text;
}

TEST(Preflight, AUsersRuleSeesNoSecretOfTheCommand) {
  const os::TemporaryFolder rules(testing::TempDir());
  os::replace_file(rules.path() / "site.yaml", R"(
rules:
  - id: site-launch
    event: launch
    role: harmless
    summary: Starting {command}
    examples:
      match: [{events: [{kind: launch, command: ncu ./app}]}]
      no_match: [{events: [{kind: machine_gpu, capability: 8}]}]
)");
  EXPECT_THAT(launch_warnings({.command = {"ncu", "./app", "--password", "hunter2hunter2"}},
                              {{rules.path()}}),
              testing::Contains("Starting ncu ./app --password ***"));
}

}  // namespace
}  // namespace cutriage::pipeline
