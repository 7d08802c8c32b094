#include "analyzer/logs/test_logs/ctest_log.h"

#include <algorithm>

#include "analyzer/logs/test_logs/test_log.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

using Outcome = TestResult::Outcome;

const LazyRE2 start_line{R"( +Start +(\d+): (.+))", RE2::Latin1};
const LazyRE2 result_line{R"((?: *\d+/\d+| +) Test +#(\d+): (.+?) \.+ *([^.].*?) *[\d.]+ sec)",
                          RE2::Latin1};
const LazyRE2 record_line{R"((\d+)/\d+ Test: (.+))", RE2::Latin1};

// A word is in quotes or has no space. CTest escapes nothing.
std::vector<std::string> words_of(std::string_view command) {
  static const RE2 word(R"re( *(?:"(.*?)"(?: |$)|(\S+)))re", pattern_options());
  re2::StringPiece rest = piece(command);
  std::vector<std::string> words;
  for (std::string quoted, bare; RE2::Consume(&rest, word, &quoted, &bare);)
    words.push_back(quoted + bare);
  return words;
}

// Drops the decoration of "***Exception: SegFault" and "Subprocess aborted***Exception:".
std::string ending_in(std::string status) {
  static const RE2 decoration(R"(\*\*\*|Exception: *)", pattern_options());
  RE2::GlobalReplace(&status, decoration, "");
  return std::string(trim(status));
}

}  // namespace

void read_ctest_output(const FoundTests& found, const TestOutput& output, TestResult& test) {
  TestLog inner(found.source, *found.formats, TestLog::Runners::without_ctest);
  for (const auto& [text, number] : output.lines()) inner.read({text, number});
  test.events = found.events_in(output);
  test.parts = inner.finish(test.events);
  std::erase_if(test.parts, [](const TestResult& part) { return part.outcome == Outcome::passed; });
}

bool CTestLog::begins(const RawLine& line) {
  const std::string_view text = line.text;
  if (!text.ends_with(" sec") && !contains(text, "Start ") && !contains(text, "Test: ") &&
      !text.ends_with("tests FAILED:")) {
    return false;
  }
  prefix_ = found_->prefix_length(text);
  const re2::StringPiece own = piece(text.substr(prefix_));
  if (RE2::FullMatch(own, *start_line) || RE2::FullMatch(own, *result_line)) {
    part_ = Part::run;
  } else if (RE2::FullMatch(own, *record_line)) {
    part_ = Part::record;
  } else if (own == "The following tests FAILED:") {
    part_ = Part::list;
  }
  first_line_ = last_line_ = line.number;
  return part_ != Part::none;
}

bool CTestLog::read(const RawLine& line) {
  if (part_ == Part::none && !begins(line)) return false;
  const RawLine own{line.text.substr(found_->prefix_length(line.text, prefix_)), line.number};
  if (part_ == Part::run) {
    read_run(own);
  } else if (part_ != Part::list) {
    read_record(own);
  } else if (!read_list(own)) {
    finish();
    return read(line);
  }
  return true;
}

CTestLog::Entry& CTestLog::entry(int number, const std::string& name, const RawLine& line) {
  last_line_ = line.number;
  current_ = nullptr;
  Entry& known = entries_[number];
  if (known.test.name != name) {
    known = {found_->test_at(line, TestResult::Runner::ctest, name)};
    known.test.outcome = Outcome::unfinished;
  }
  return known;
}

void CTestLog::read_run(const RawLine& line) {
  static const RE2 totals(R"(\d+% tests passed(?:, \d+ tests failed)? out of \d+)",
                          pattern_options());
  static const RE2 verbose(R"((\d+):(?: (.*))?)", pattern_options());
  const re2::StringPiece text = piece(line.text);
  int number = 0;
  std::string name;
  std::string status;
  if (RE2::FullMatch(text, *start_line, &number, &name)) {
    entries_.erase(number);  // CTest may be repeating the test
    entry(number, name, line);
  } else if (RE2::FullMatch(text, *result_line, &number, &name, &status)) {
    Entry& ended = entry(number, name, line);
    ended.test.quote = found_->quote(line);
    ended.test.ending = ending_in(status);
    const bool failed =
        status != "Passed" && !contains(status, "Skipped") && !contains(status, "Disabled");
    ended.test.outcome = failed ? Outcome::failed : Outcome::passed;
    if (!failed) ended.output = {};
    if (failed && ended.output.lines().empty()) current_ = &ended;
  } else if (RE2::FullMatch(text, totals)) {
    part_ = Part::list;
    last_line_ = line.number;
  } else if (current_ == nullptr) {
    const auto owner =
        RE2::FullMatch(text, verbose, &number, &status) ? entries_.find(number) : entries_.end();
    if (owner != entries_.end()) owner->second.output.add(status, line.number);
  } else {
    current_->output.add(line.text, line.number);
  }
}

bool CTestLog::read_list(const RawLine& line) {
  static const RE2 failed(R"(\s*(\d+) - (.+?) \(([^()]+)\)(?: +[^()]*)?)", pattern_options());
  static const RE2 between(
      R"(\s*|The following tests .*:|Total Test time .*|\w+ Time Summary:|.* = +[\d.]+ sec\*proc .*|)"
      R"(Errors while running CTest|Output from these tests .*|Use "--rerun-failed .*)",
      pattern_options());
  int number = 0;
  std::string name;
  std::string ending;
  if (!RE2::FullMatch(piece(line.text), failed, &number, &name, &ending))
    return RE2::FullMatch(piece(line.text), between);
  if (ending == "Skipped" || ending == "Disabled") return true;
  TestResult& test = entry(number, name, line).test;
  test.outcome = Outcome::failed;
  test.ending = ending;
  return true;
}

void CTestLog::read_record(const RawLine& line) {
  constexpr std::string_view command = "Command: ";
  constexpr std::string_view end_of_output = "<end of output>";
  const std::string_view text = line.text;
  int number = 0;
  std::string name;
  if (part_ == Part::recorded_output) {
    const bool is_last = text.ends_with(end_of_output);
    current_->output.add(text.substr(0, text.size() - (is_last ? end_of_output.size() : 0)),
                         line.number);
    if (is_last) part_ = Part::record;
  } else if (RE2::FullMatch(piece(text), *record_line, &number, &name)) {
    entries_.erase(number);
    current_ = &entry(number, name, line);
  } else if (text.starts_with("End testing: ")) {
    last_line_ = line.number;
    finish();
  } else if (current_ == nullptr) {
    return;
  } else if (text.starts_with(command)) {
    current_->test.command = words_of(text.substr(command.size()));
  } else if (text == "Output:") {
    part_ = Part::recorded_output;
  } else if (text == "Test Passed." || text == "Test Pass Reason:") {
    current_->test.outcome = Outcome::passed;
    current_->output = {};
    last_line_ = line.number;
  } else if (text == "Test Failed." || text == "Test Fail Reason:") {
    current_->test.outcome = Outcome::failed;
    last_line_ = line.number;
  }
}

void CTestLog::finish() {
  if (part_ == Part::none) return;
  const auto has_ended = [](const auto& each) {
    return each.second.test.outcome != Outcome::unfinished;
  };
  // "Start 1: ..." alone may be any program's line.
  if (std::ranges::any_of(entries_, has_ended)) {
    found_->accounted_for.push_back({first_line_, last_line_});
    for (auto& [number, each] : entries_) {
      if (each.test.outcome == Outcome::failed) read_ctest_output(*found_, each.output, each.test);
      found_->results.push_back(std::move(each.test));
    }
  }
  entries_.clear();
  current_ = nullptr;
  part_ = Part::none;
}

}  // namespace cutriage::analyzer
