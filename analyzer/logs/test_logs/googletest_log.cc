#include "analyzer/logs/test_logs/googletest_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analyzer/logs/test_logs/remarks.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

using Outcome = TestResult::Outcome;
using Runner = TestResult::Runner;

constexpr std::string_view failure_suffix = ": Failure";
constexpr std::string_view failed_mark = "[  FAILED  ] ";

struct Failure {
  RawLine line;
  Frame place;
  std::string message;
  bool is_whole = false;
};

// Lines that only quote the test's code, or the expected output of a death test.
bool only_quotes(std::string_view text) {
  static const RE2 quoting(
      R"(^(?:  \S|Value of: |Expected: |Death test: |\[  DEATH   \]|Google Test trace:))",
      pattern_options());
  return RE2::PartialMatch(piece(text), quoting) && !text.starts_with("  Actual: ");
}

void add_to_message(Failure& failure, std::string_view text) {
  constexpr std::size_t long_enough = 200;
  failure.is_whole = failure.is_whole || trim(text).empty() || failure.message.size() > long_enough;
  if (!failure.is_whole) failure.message.append(" ").append(trim(text));
}

}  // namespace

std::vector<Event> googletest_events(const FoundTests& found, const std::string& test,
                                     const TestOutput& output) {
  static const RE2 place(R"(^(.+):(\d+): Failure$)", pattern_options());
  std::optional<Failure> first;
  bool in_failure = false;
  TestOutput printed;
  for (const auto& [whole, number] : output.lines()) {
    const std::string_view text = std::string_view(whole).substr(found.prefix_length(whole));
    if (text.ends_with(failure_suffix)) {
      in_failure = true;
      if (first) {
        first->is_whole = true;
        continue;
      }
      Frame& frame = first.emplace(Failure{{text, number}}).place;
      if (RE2::FullMatch(piece(text), place, &frame.file, &frame.line)) frame.function = test;
      continue;
    }
    if (first) add_to_message(*first, text);
    if (!in_failure || !only_quotes(text)) printed.add(whole, number);
  }
  std::vector<Event> events = found.events_in(printed);
  if (!first) return events;
  const Stack stack = first->place.function.empty() ? Stack() : Stack{first->place};
  for (Event& event : events) {
    if (event.stack.empty() && event.quotes.front().line >= first->line.number) event.stack = stack;
  }
  events.push_back(found.failed_check(first->line, first->message, stack));
  return events;
}

bool GoogleTestLog::read(const RawLine& line) {
  static const RE2 begins(R"(\[ RUN      \] (\S+))", pattern_options());
  static const RE2 ends(
      R"(\[(       OK |  FAILED  |  SKIPPED )\] ([^\s,]+)(?:, where .*)? \(\d+ ms\)$)",
      pattern_options());
  // With --gtest_print_time=0, only its position tells this line from a line of the summary.
  static const RE2 ends_untimed(
      R"(\[(       OK |  FAILED  |  SKIPPED )\] ([^\s,]+)(?:, where .*)?$)", pattern_options());
  const std::string_view text = line.text;
  std::string name;
  std::string outcome;
  const auto ends_running = [&] {
    return running_ && contains(text, running_->name) &&
           RE2::PartialMatch(piece(text), ends_untimed, &outcome, &name) && name == running_->name;
  };
  if (contains(text, "[ RUN ") && RE2::PartialMatch(piece(text), begins, &name)) {
    start(name, line);
  } else if ((text.ends_with(" ms)") && RE2::PartialMatch(piece(text), ends, &outcome, &name)) ||
             ends_running()) {
    end(name, trim(outcome) == "FAILED", line);
  } else if (text.ends_with(": SetUpTestSuite or TearDownTestSuite") &&
             contains(text, failed_mark)) {
    fail_suite(text.substr(text.find(failed_mark) + failed_mark.size()), line);
  } else if (contains(text, "[==========] ")) {
    ++programs_;
    // A failure in a global TearDown() has no test to end it.
    if (running_ && running_->name.empty()) leave_unfinished(Outcome::failed);
  } else if (!running_ && programs_ != 0 && contains(text, failed_mark)) {
    check_listed(line);
  } else {
    if (!running_ && text.ends_with(failure_suffix)) start("", line);
    if (running_) output_.add(text, line.number);
    return running_ ||
           (programs_ != 0 && (contains(text, "[----------] ") || contains(text, "[  PASSED  ] ") ||
                               contains(text, "[  SKIPPED ] ")));
  }
  return true;
}

// The summary lists every failed test, also one whose own lines were lost from a long output.
void GoogleTestLog::check_listed(const RawLine& line) {
  static const RE2 listed(R"(\[  FAILED  \] ([^\s,]+\.[^\s,]+))", pattern_options());
  std::vector<TestResult>& results = found_->results;
  std::string name;
  if (RE2::PartialMatch(piece(line.text), listed, &name) &&
      std::ranges::find(results, name, &TestResult::name) == results.end())
    results.push_back(found_->test_at(line, Runner::googletest, name));
}

void GoogleTestLog::finish() {
  leave_unfinished(Outcome::unfinished);
  if (unclaimed_) found_->add_remark(remark::outside_tests, *unclaimed_);
}

void GoogleTestLog::start(const std::string& name, const RawLine& line) {
  if (running_ && running_->name == name) return;  // another rank started the same test
  leave_unfinished(Outcome::failed);
  running_ = found_->test_at(line, Runner::googletest, name);
  running_->worker = fmt::format("program {}", programs_);
}

void GoogleTestLog::end(const std::string& name, bool failed, const RawLine& line) {
  std::vector<TestResult>& results = found_->results;
  // Where the lines of several programs are mixed, a test may only have seemed unfinished.
  if (!running_ || (!running_->name.empty() && running_->name != name)) {
    const auto seeming = std::ranges::find(results, name, &TestResult::name);
    if (seeming != results.end() && !seeming->ending.empty()) results.erase(seeming);
    const bool is_new = std::ranges::find(results, name, &TestResult::name) == results.end();
    if (failed && is_new) results.push_back(found_->test_at(line, Runner::googletest, name));
    return;
  }
  found_->accounted_for.push_back({running_->quote.line, line.number});
  if (failed) {
    running_->name = name;
    running_->quote = found_->quote(line);
    running_->events = googletest_events(*found_, name, output_);
    results.push_back(std::move(*running_));
  }
  running_.reset();
  output_ = {};
}

void GoogleTestLog::fail_suite(std::string_view name, const RawLine& line) {
  if (running_ && running_->name.empty()) leave_unfinished(Outcome::failed);
  unclaimed_.reset();
  TestResult suite = found_->test_at(line, Runner::googletest, std::string(name));
  suite.events = googletest_events(*found_, suite.name, std::exchange(between_tests_, {}));
  found_->accounted_for.push_back({line.number, line.number});
  found_->results.push_back(std::move(suite));
}

void GoogleTestLog::leave_unfinished(Outcome outcome) {
  if (running_ && running_->name.empty()) {
    between_tests_ = output_;
    unclaimed_ = running_->quote;
  }
  if (running_ && !running_->name.empty()) {
    running_->outcome = outcome;
    running_->ending = "unfinished";
    running_->events = googletest_events(*found_, running_->name, output_);
    if (outcome == Outcome::failed && !output_.lines().empty())
      found_->accounted_for.push_back({running_->quote.line, output_.lines().back().number});
    found_->results.push_back(std::move(*running_));
  }
  running_.reset();
  output_ = {};
}

}  // namespace cutriage::analyzer
