// The output of a GoogleTest program.
#pragma once

#include <optional>

#include "analyzer/logs/test_logs/test_output.h"

namespace cutriage::analyzer {

class GoogleTestLog {
 public:
  explicit GoogleTestLog(FoundTests& found) : found_(&found) {}

  // False if the line is neither GoogleTest's nor a test's.
  bool read(const RawLine& line);
  [[nodiscard]] bool is_running() const { return running_.has_value(); }
  void finish();

 private:
  void start(const std::string& name, const RawLine& line);
  void end(const std::string& name, bool failed, const RawLine& line);
  void fail_suite(std::string_view name, const RawLine& line);
  void check_listed(const RawLine& line);
  void leave_unfinished(TestResult::Outcome outcome);

  FoundTests* found_;
  std::optional<TestResult> running_;  // with --gtest_brief a test has no name until it ends
  TestOutput output_;
  TestOutput between_tests_;        // the last failure outside any test
  std::optional<Quote> unclaimed_;  // its first line, unless a suite is named for it
  std::size_t programs_ = 0;
};

// What a test printed, with the failures that GoogleTest reported in it.
std::vector<Event> googletest_events(const FoundTests& found, const std::string& test,
                                     const TestOutput& output);

}  // namespace cutriage::analyzer
