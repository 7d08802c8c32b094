// What one test printed, and what the readers of all test runners have in common.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/logs/lines/line.h"
#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

class LogFormats;

// Keeps the start and the end of an output of any length.
class TestOutput {
 public:
  struct Kept {
    std::string text;
    std::uint64_t number;
  };

  void add(std::string_view text, std::uint64_t number);
  [[nodiscard]] const std::deque<Kept>& lines() const { return lines_; }

 private:
  std::deque<Kept> lines_;
  std::size_t size_ = 0;
};

// The tests of one log or file.
struct FoundTests {
  struct Lines {
    std::uint64_t first;
    std::uint64_t last;
  };

  std::string source;
  LogFormats* formats;
  std::vector<TestResult> results;
  // Ranges of lines whose events belong to `results`, and not to the job.
  std::vector<Lines> accounted_for;
  std::vector<TestResult> remarks;

  [[nodiscard]] Quote quote(const RawLine& line) const;
  [[nodiscard]] TestResult test_at(const RawLine& line, TestResult::Runner runner,
                                   std::string name) const {
    return {.name = std::move(name), .runner = runner, .quote = quote(line)};
  }
  // `kind` is of remarks.h.
  void add_remark(std::string_view kind, Quote quote);
  [[nodiscard]] std::vector<Event> events_in(const TestOutput& output) const;
  [[nodiscard]] Event failed_check(const RawLine& line, std::string_view message,
                                   Stack stack) const;

  // The length of what a CI system or a launcher has put before the line. A runner's own prefixes
  // look the same, so `most` limits it to the length on the runner's first line.
  [[nodiscard]] std::size_t prefix_length(std::string_view text,
                                          std::size_t most = std::string_view::npos) const;
};

// Whether pytest-cov or coverage.py says here that too little was covered.
bool is_coverage_gate(std::string_view text);

}  // namespace cutriage::analyzer
