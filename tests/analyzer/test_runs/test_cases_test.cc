#include "analyzer/test_runs/test_cases.h"

#include <gmock/gmock.h>

#include "analyzer/model/event_fields.h"

namespace cutriage::analyzer {
namespace {

TestResult ctest_result(const std::string& name, const std::string& source,
                        const std::string& ending) {
  TestResult test{.name = name, .runner = TestResult::Runner::ctest, .quote = {name, source, 1}};
  test.outcome = TestResult::Outcome::failed;
  test.ending = ending;
  return test;
}

TEST(TestCases, ATestInTwoSourcesIsOneCaseAndKeepsItsSignal) {
  Evidence job;
  job.tests = {ctest_result("solver", "results.xml", "Failed"),
               ctest_result("solver", "stdout.log", "SegFault")};
  const TestCases cases = take_test_cases(job);
  ASSERT_EQ(cases.failed.size(), 1);
  EXPECT_EQ(text_field(cases.failed[0].evidence.events.at(0), "signal"), "SIGSEGV");
}

TEST(TestCases, ATestThatFailsTwiceInOneSourceIsTwoCases) {
  Evidence job;
  job.tests = {ctest_result("solver", "stdout.log", "Failed"),
               ctest_result("solver", "stdout.log", "Failed")};
  EXPECT_EQ(take_test_cases(job).failed.size(), 2);
}

TEST(TestCases, ACrashGoesToTheTestWhoseShellRanTheProgram) {
  Evidence job;
  job.tests = {ctest_result("solver", "ctest.log", "SegFault")};
  job.tests[0].command = {"sh", "-c", "cd /data && /build/solver --fast"};
  for (const char* kind : {"process", "crash"}) {
    Event& event = job.events.emplace_back(Event{.kind = kind, .recorded = true});
    event.origin.pid = 7;
    event.fields["command"] = std::string("./solver --fast");
  }
  const TestCases cases = take_test_cases(job);
  EXPECT_THAT(job.events, testing::ElementsAre(testing::Field(&Event::kind, "process")));
  const Event& crash = cases.failed.at(0).evidence.events.at(1);
  EXPECT_EQ(crash.kind, "crash");
  EXPECT_TRUE(crash.recorded);
}

}  // namespace
}  // namespace cutriage::analyzer
