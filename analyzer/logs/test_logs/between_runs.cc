#include "analyzer/logs/test_logs/between_runs.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <optional>
#include <utility>

#include "analyzer/logs/test_logs/remarks.h"
#include "analyzer/rulebook/digit_blind.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

// What runners, and the tools that start them, print because tests failed.
bool only_repeats_tests(std::string_view text) {
  static const RE2 repeats(
      R"(^(?:g?make(?:\[\d+\])?: |ninja: build stopped|FAILED: |cd .* && |)"
      R"(Errors while running CTest|Output from these tests |Use "--rerun-failed |)"
      R"( ?\d+ FAILED (?:TESTS?|TEST SUITES?)$| +YOU HAVE \d+ DISABLED|)"
      R"(srun: |cutriage: |ERROR conda\.cli|ERROR: InvocationError|\s*\S+: (?:FAIL code|exit) \d+ \(|)"
      R"(\s*evaluation failed|ERROR: +\S+: commands failed|_+ summary _+$|nox > |\++ ))"
      R"(|sec\*proc|(?i:(?:exit(?:ed)?|return)(?: with)?[ _]?(?:code|status)|\btests? (?:\w+ )?failed))",
      pattern_options());
  return RE2::PartialMatch(piece(text), repeats);
}

// Libraries print these as the runner's process exits.
bool is_warning(std::string_view text) {
  static const RE2 warning(R"((?i:warn)|\[W\d* |^W\d{4} |NCCL INFO)", pattern_options());
  return RE2::PartialMatch(piece(text), warning);
}

bool reads_like_an_error(std::string_view text) {
  static const RE2 harmless(
      R"((?i)\b(?:0|no|without) (?:errors?|fail\w*)|\b(?:errors?|fail\w*)[=:] ?0\b)",
      pattern_options());
  static const RE2 error(
      R"((?i)(?:^|[\s\[(:])(?:errors?|fail(?:ed|ures?|s)?|fatal|cannot|can't|could not|unable to|)"
      R"(not found|no such file|denied|segmentation fault|aborted|killed)(?:$|[\s\]):,!]|\.(?:\s|$))|)"
      R"((?-i:^[\w.]+(?:Error|Exception)\b))",
      pattern_options());
  std::string rest(text);
  RE2::GlobalReplace(&rest, harmless, "");
  return RE2::PartialMatch(rest, error);
}

// The totals of unittest, pytest -q, cargo test, go test and Jest, and the gates on coverage.
std::string_view kind_of_verdict(std::string_view text) {
  static const RE2 totals(
      R"(^(?:FAILED \((?:failures|errors|unexpected successes)=|test result: FAILED\.|FAIL\t\S|)"
      R"(Tests: +[1-9]\d* failed|(?:\d+ \w+, )*[1-9]\d* (?:failed|errors?)(?:, \d+ \w+)* in [\d.]+s\b))",
      pattern_options());
  if (RE2::PartialMatch(piece(text), totals)) return remark::unnamed;
  if (is_coverage_gate(text)) return remark::coverage;
  // With an exit code of its own, pytest.exit() is reported after the totals.
  const bool broke_off = text.starts_with("INTERNALERROR> Traceback") ||
                         (text.starts_with('!') && contains(text, "! _pytest.outcomes.Exit"));
  return broke_off ? remark::broke_off : "";
}

std::string_view without_banner(std::string_view text) {
  const std::size_t start = text.find_first_not_of('!');
  return text.substr(start, text.find_last_not_of('!') + 1 - start);
}

bool may_hold_a_verdict(std::string_view text) {
  // Most lines lack "!" and the ends of "fail", "rror" and "Proc", which one pass can tell.
  constexpr std::size_t window = sizeof(SixteenBytes) + 3;
  SixteenBytes found{};
  for (std::size_t at = 0; text.size() >= window && at + 3 < text.size(); at += sizeof(found)) {
    const char* const start = &text[std::min(at, text.size() - window)];
    SixteenBytes first;
    SixteenBytes last;
    std::memcpy(&first, start, sizeof(first));
    std::memcpy(&last, start + 3, sizeof(last));
    const SixteenBytes small_first = first | 0x20;
    const SixteenBytes small_last = last | 0x20;
    found |= reinterpret_cast<SixteenBytes>(((small_first == 'f') & (small_last == 'l')) |
                                            ((small_first == 'r') & (small_last == 'r')) |
                                            (first == '!') | ((first == 'P') & (last == 'c')));
  }
  const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(found);
  if (text.size() >= window && (halves[0] | halves[1]) == 0) return false;
  return contains(text, "FAIL") || contains(text, " fail") || contains(text, " error") ||
         contains(text, "INTERNALERROR") || contains(text, "! _pytest") ||
         contains(text, "Process completed");
}

bool is_stderr(const std::string& source) {
  return source.ends_with(".err") || base_name(source).starts_with("stderr");
}

}  // namespace

void BetweenRuns::read(const RawLine& line) {
  constexpr std::size_t longest = 400;
  const std::string_view text = line.text.substr(0, longest);
  if (text.empty()) return;
  // This runs for every line of every log, so the patterns wait behind a cheaper look.
  if (may_hold_a_verdict(text)) {
    const std::string_view own = text.substr(found_->prefix_length(text));
    if (contains(own, "Process completed with exit code ") && !contains(own, "exit code 0")) {
      end_step(line);
      return;
    }
    // GitLab's runner takes over here.
    if (contains(own, "Uploading artifacts for failed job") ||
        own.starts_with("ERROR: Job failed")) {
      judge_last_lines();
      is_step_of_runner_ = false;
      return;
    }
    if (const std::string_view kind = kind_of_verdict(own); !kind.empty()) {
      found_->add_remark(kind, found_->quote({without_banner(own), line.number}));
      count_ = 0;
      return;
    }
  }
  TestOutput::Kept& kept = last_.at(count_++ % last_.size());
  kept.text.assign(text);
  kept.number = line.number;
}

void BetweenRuns::runner_printed() {
  count_ = 0;
  has_runner_ = is_step_of_runner_ = true;
}

void BetweenRuns::end_step(const RawLine& line) {
  constexpr std::size_t most_steps = 64;
  Quote quote = found_->quote(line);
  // The step's own last line tells one failed step from another.
  if (count_ != 0) {
    const TestOutput::Kept& last = last_.at((count_ - 1) % last_.size());
    quote = found_->quote(
        {std::string_view(last.text).substr(found_->prefix_length(last.text)), last.number});
  }
  if (failed_steps_.size() < most_steps && !is_step_of_runner_)
    failed_steps_.push_back(std::move(quote));
  judge_last_lines();
  is_step_of_runner_ = false;
}

void BetweenRuns::judge_last_lines() {
  constexpr int most_telling = 3;
  const std::size_t count = std::exchange(count_, 0);
  if (has_runner_ ? !is_step_of_runner_ : !is_stderr(found_->source)) return;
  std::optional<Quote> last;
  int telling = 0;
  for (std::size_t back = 1; back <= std::min(count, last_.size()); ++back) {
    const auto& [whole, number] = last_.at((count - back) % last_.size());
    const std::string_view text = std::string_view(whole).substr(found_->prefix_length(whole));
    if (trim(text).empty() || text.starts_with("  ") || is_warning(text) ||
        only_repeats_tests(text))
      continue;
    if (reads_like_an_error(text)) {
      found_->add_remark(has_runner_ ? remark::later_error : remark::error_on_stderr,
                         found_->quote({text, number}));
      return;
    }
    if (!has_runner_) return;
    if (!last) last = found_->quote({text, number});
    if (++telling == most_telling) break;
  }
  if (last) found_->add_remark(remark::later_output, *last);
}

void BetweenRuns::finish() {
  judge_last_lines();
  if (!has_runner_) return;
  for (Quote& quote : failed_steps_) found_->add_remark(remark::other_step, std::move(quote));
}

}  // namespace cutriage::analyzer
