// Finds the tests in a log, and gives each failed test its own lines.
#pragma once

#include "analyzer/logs/test_logs/between_runs.h"
#include "analyzer/logs/test_logs/ctest_log.h"
#include "analyzer/logs/test_logs/googletest_log.h"
#include "analyzer/logs/test_logs/pytest_log.h"

namespace cutriage::analyzer {

class TestLog {
 public:
  enum class Runners : std::uint8_t { all, without_ctest };

  TestLog(std::string source, LogFormats& formats, Runners runners = Runners::all)
      : found_{std::move(source), &formats}, runners_(runners) {}
  TestLog(const TestLog&) = delete;
  TestLog& operator=(const TestLog&) = delete;

  void read(const RawLine& line);
  // Whether a test runner's output has been seen so far.
  [[nodiscard]] bool has_tests() const { return has_tests_; }

  // Takes out of the log's `events` those that tests account for, whether they passed or failed.
  // The remarks come after the tests.
  std::vector<TestResult> finish(std::vector<Event>& events);

 private:
  FoundTests found_;
  Runners runners_;
  bool has_tests_ = false;
  CTestLog ctest_{found_};
  PytestLog pytest_{found_};
  GoogleTestLog googletest_{found_};
  BetweenRuns between_{found_};
};

}  // namespace cutriage::analyzer
