#include "analyzer/logs/test_logs/test_log.h"

#include <algorithm>

#include "analyzer/model/test_frames.h"

namespace cutriage::analyzer {
namespace {

// Sorts the ranges, and merges those that overlap.
std::vector<FoundTests::Lines> merged_ranges(std::vector<FoundTests::Lines> ranges) {
  std::ranges::sort(ranges, {}, &FoundTests::Lines::first);
  std::vector<FoundTests::Lines> result;
  for (const FoundTests::Lines& range : ranges) {
    if (result.empty() || range.first > result.back().last) result.push_back(range);
    result.back().last = std::max(result.back().last, range.last);
  }
  return result;
}

// A worker of pytest-xdist prints its crash outside any test's report.
void give_to_crashed_test(const Event& crash, std::vector<TestResult>& tests) {
  const auto owner = std::ranges::find_if(tests, [&](const TestResult& test) {
    return test.outcome != TestResult::Outcome::remark && !test.ending.empty() &&
           test.events.empty() && is_in_test(crash.stack, test);
  });
  if (owner != tests.end()) owner->events.push_back(crash);
}

}  // namespace

void TestLog::read(const RawLine& line) {
  const bool is_taken = (runners_ == Runners::all && ctest_.read(line)) || pytest_.read(line);
  const bool is_of_runner = is_taken ? !pytest_.may_have_ended() : googletest_.read(line);
  if (is_of_runner) {
    between_.runner_printed();
  } else {
    between_.read(line);
  }
  has_tests_ = has_tests_ || is_taken || googletest_.is_running();
}

std::vector<TestResult> TestLog::finish(std::vector<Event>& events) {
  ctest_.finish();
  pytest_.finish();
  googletest_.finish();
  between_.finish();
  std::vector<TestResult> tests = std::move(found_.results);
  std::ranges::move(found_.remarks, std::back_inserter(tests));
  if (found_.accounted_for.empty()) return tests;

  // The job got past whatever came before its failed tests.
  if (std::ranges::count(tests, TestResult::Outcome::failed, &TestResult::outcome) != 0)
    found_.accounted_for.push_back(
        {0, std::ranges::max(found_.accounted_for, {}, &FoundTests::Lines::last).last});
  const std::vector<FoundTests::Lines> accounted_for =
      merged_ranges(std::move(found_.accounted_for));
  std::erase_if(events, [&](const Event& event) {
    const std::uint64_t line = event.quotes.front().line;
    const auto range = std::ranges::lower_bound(accounted_for, line, {}, &FoundTests::Lines::last);
    if (range == accounted_for.end() || line < range->first) return false;
    if (event.kind == "crash") give_to_crashed_test(event, tests);
    return !describes_machine(event) && event.kind != "finished";
  });
  return tests;
}

}  // namespace cutriage::analyzer
