#include "analyzer/logs/test_logs/pytest_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analyzer/logs/test_logs/pytest_failure.h"
#include "analyzer/logs/test_logs/remarks.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

using Runner = TestResult::Runner;

constexpr std::string_view session_starts = "test session starts";

bool is_totals(std::string_view text) {
  static const RE2 totals(
      R"((?:=+ )?(?:\d+ [a-z ]+(?:, \d+ [a-z ]+)*|no tests ran) in [\d.]+(?:s| seconds)(?: \([^)]*\))?(?: =+)?)",
      pattern_options());
  static const RE2 outcomes("passed|failed|error|skipped|deselected|no tests", pattern_options());
  return !text.empty() && is_in(text.back(), "=s)") && RE2::FullMatch(piece(text), totals) &&
         RE2::PartialMatch(piece(text), outcomes);
}

std::size_t failures_in_totals(std::string_view totals) {
  static const RE2 bad(R"((\d{1,9}) (?:failed|error))", pattern_options());
  re2::StringPiece rest = piece(totals);
  std::size_t sum = 0;
  for (std::size_t count = 0; RE2::FindAndConsume(&rest, bad, &count);) sum += count;
  return sum;
}

// "TestNet.test_step[a::b]" for "tests/test_net.py::TestNet::test_step[a::b]".
std::string title_of(const std::string& name) {
  const std::size_t start = name.find("::");
  if (start == std::string::npos) return name;
  std::string title = name.substr(start + 2);
  for (std::size_t at = 0; (at = title.find("::")) < title.find('[');) title.replace(at, 2, ".");
  return title;
}

}  // namespace

bool PytestLog::read(const RawLine& line) {
  static const RE2 opening(
      R"(=+ (?:test session starts|FAILURES|ERRORS|short test summary info) =+)",
      pattern_options());
  if (session_.first_line == 0) {
    if (!line.text.ends_with("==")) return false;
    const std::size_t prefix = found_->prefix_length(line.text);
    if (!RE2::FullMatch(piece(line.text.substr(prefix)), opening)) return false;
    session_ = {.first_line = line.number, .prefix = prefix};
    ++sessions_;
  }
  const RawLine own{line.text.substr(found_->prefix_length(line.text, session_.prefix)),
                    line.number};
  session_.is_past_list = false;
  if (read_heading(own)) return true;
  const std::size_t remarks = session_.remarks.size();
  if (session_.inner_sessions == 0) read_remark(own);
  if (own.text.starts_with("!!!") || own.text.starts_with("INTERNALERROR"))
    session_.was_interrupted = true;
  if (session_.part == Part::progress) read_progress(own);
  if (session_.part == Part::reports) read_report(own);
  if (session_.part == Part::list && !read_list(own))
    session_.is_past_list = !session_.has_header && session_.remarks.size() == remarks;
  return true;
}

void PytestLog::read_remark(const RawLine& line) {
  static const RE2 banner(R"(!+ (.+?)(?: !+)?)", pattern_options());
  static const RE2 stop(R"(^(?:[\w.]+\.)?(?:Exit|Interrupted|KeyboardInterrupt)\b)",
                        pattern_options());
  const auto add = [&](std::string_view kind, std::string_view text) {
    // An internal error has many lines, and the last one names its exception.
    std::erase_if(session_.remarks, [&](const auto& each) { return each.first == kind; });
    session_.remarks.emplace_back(kind, found_->quote({text, line.number}));
  };
  std::string message;
  if (is_coverage_gate(line.text)) {
    add(remark::coverage, line.text);
  } else if (line.text.starts_with("INTERNALERROR> ") && session_.part != Part::reports) {
    add(remark::broke_off, line.text);
  } else if (!line.text.starts_with('!') || !RE2::FullMatch(piece(line.text), banner, &message)) {
    return;
  } else if (contains(message, "stopping after ")) {
    add(remark::stopped_early, message);
  } else if (message.ends_with(" during collection")) {
    add(remark::not_collected, message);
  } else if (session_.part == Part::list || RE2::PartialMatch(message, stop)) {
    add(remark::broke_off, message);
  }
}

bool PytestLog::read_heading(const RawLine& line) {
  static const RE2 heading(
      R"(=+ (test session starts|FAILURES|ERRORS|short test summary info|X?PASSES|XFAILURES|)"
      R"(warnings summary.*|slowest .*durations|tests coverage|rerun test summary info) =+)",
      pattern_options());
  if (is_totals(line.text)) {
    if (session_.inner_sessions == 0) {
      end_session(line);
    } else {
      --session_.inner_sessions;
    }
    return true;
  }
  std::string title;
  if (!line.text.ends_with('=') || !RE2::FullMatch(piece(line.text), heading, &title)) return false;
  if (title == session_starts && session_.reported) ++session_.inner_sessions;
  if (session_.inner_sessions != 0) return false;
  if (title == session_starts && line.number != session_.first_line) {
    const std::size_t prefix = session_.prefix;
    end_session(std::nullopt);
    session_ = {.first_line = line.number, .prefix = prefix};
    ++sessions_;
  }
  end_report();
  session_.has_header = session_.has_header || title == session_starts;
  session_.last_heading = found_->quote({title, line.number});
  session_.part = title == session_starts                    ? Part::progress
                  : title == "FAILURES" || title == "ERRORS" ? Part::reports
                  : title.starts_with("short")               ? Part::list
                                                             : Part::other;
  return true;
}

// If the process dies, the progress lines are the only record of the tests so far.
void PytestLog::read_progress(const RawLine& line) {
  static const RE2 test(
      R"(^(?:\[gw\d+\] (?:\[ *\d+%\] )?([A-Z]+) )?(\S+\.py::[^\s\[]+(?:\[.*?\])?)(?: (.*))?$)",
      pattern_options());
  static const RE2 outcome(R"((?:^|\W)(PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS|RERUN)(?: |$))",
                           pattern_options());
  std::string word;
  std::string name;
  std::string rest(line.text);
  if (contains(rest, ".py::") && RE2::FullMatch(piece(line.text), test, &word, &name, &rest)) {
    session_.running = found_->test_at(line, Runner::pytest, name);
  }
  if (!session_.running) return;
  // With -s the outcome is alone on a later line.
  if (word.empty() &&
      (!RE2::PartialMatch(rest, outcome, &word) || (name.empty() && trim(rest) != word)))
    return;
  if (word == "FAILED" || word == "ERROR")
    session_.seen_failing.push_back(std::move(*session_.running));
  session_.running.reset();
}

void PytestLog::read_report(const RawLine& line) {
  static const RE2 heading(R"(_+ (?:ERROR (?:at \w+ of|collecting) |\[doctest\] )?(.*[^_ ].*) _+)",
                           pattern_options());
  static const RE2 crashed("worker '.*' crashed while running '(.*)'", pattern_options());
  std::string title;
  if (session_.inner_sessions == 0 && line.text.ends_with('_') &&
      RE2::FullMatch(piece(line.text), heading, &title)) {
    end_report();
    session_.remarks.clear();  // a test printed those
    session_.reported = found_->test_at(line, Runner::pytest, title);
    session_.reported->worker = fmt::format("session {}", sessions_);
  } else if (session_.reported && line.text.starts_with("worker ") &&
             RE2::FullMatch(piece(line.text), crashed, &title)) {
    session_.reported->name = title;
    session_.reported->quote = found_->quote(line);
    session_.reported->ending = "unfinished";
  } else if (session_.reported && !line.text.starts_with("- generated ")) {
    session_.report.add(line.text, line.number);
  }
}

void PytestLog::end_report() {
  std::optional<TestResult> test = std::exchange(session_.reported, std::nullopt);
  const TestOutput report = std::exchange(session_.report, {});
  if (!test) return;
  read_pytest_failure(*found_, report, *test);
  if (!report.lines().empty())
    found_->accounted_for.push_back({test->quote.line, report.lines().back().number});
  session_.unnamed.emplace(test->ending.empty() ? test->name : title_of(test->name),
                           session_.failed.size());
  session_.failed.push_back(std::move(*test));
}

bool PytestLog::read_list(const RawLine& line) {
  static const RE2 entry(R"((FAILED|ERROR) (?:\[[\d.]+s\] )?([^\[]+?(?:\[.*?\])?)(?: - (.*))?)",
                         pattern_options());
  std::string word;
  std::string name;
  std::string message;
  if (!RE2::FullMatch(piece(line.text), entry, &word, &name, &message)) return false;
  const std::string title = title_of(name);
  // Tests of several files may have one title, and both lists have them in the same order.
  const bool is_error = word == "ERROR";
  auto [report, end] = session_.unnamed.equal_range(title);
  const auto is_alike = [&](const auto& each) {
    return (contains(session_.failed[each.second].quote.text, "_ ERROR ")) == is_error;
  };
  report = std::find_if(report, end, is_alike);
  std::size_t index = session_.failed.size();
  if (report != end) {
    index = report->second;
    session_.unnamed.erase(report);
  } else {
    // pytest printed no report for this test, as with --tb=no.
    if (!contains(name, ".py")) return false;
    TestResult& test = session_.failed.emplace_back(found_->test_at(line, Runner::pytest, ""));
    TestOutput text;
    if (!message.empty()) text.add("E " + message, line.number);
    read_pytest_failure(*found_, text, test);
  }
  session_.failed[index].name = name;
  return true;
}

void PytestLog::end_session(std::optional<RawLine> totals) {
  if (session_.first_line == 0) return;
  end_report();
  Session session = std::exchange(session_, {});
  if (session.failed.empty()) session.failed = std::move(session.seen_failing);
  // An error in a fixture often follows from a failure, though it is printed first.
  std::ranges::stable_partition(session.failed, [](const TestResult& test) {
    return !contains(test.quote.text, "_ ERROR ");
  });
  for (auto& [kind, quote] : session.remarks) found_->add_remark(kind, std::move(quote));
  if (totals) {
    const std::size_t failures = failures_in_totals(totals->text);
    if (failures > session.failed.size())
      found_->add_remark(remark::unnamed, found_->quote(*totals));
    const bool went_well = !session.was_interrupted && failures == 0;
    if (went_well) {
      session.failed.assign(1, {.runner = Runner::pytest,
                                .outcome = TestResult::Outcome::passed,
                                .quote = found_->quote(*totals)});
    }
    if (!session.failed.empty())
      found_->accounted_for.push_back({session.first_line, totals->number});
  } else if (session.part == Part::progress) {
    session.failed.push_back(session.running.value_or(TestResult{.runner = Runner::pytest}));
    session.failed.back().outcome = TestResult::Outcome::unfinished;
  } else if (session.has_header && session.part == Part::reports) {
    found_->add_remark(remark::cut_off, session.last_heading);
  }
  std::ranges::move(session.failed, std::back_inserter(found_->results));
}

}  // namespace cutriage::analyzer
