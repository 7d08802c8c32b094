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
  // The results account for all that these lines say.
  std::vector<Lines> settled;

  [[nodiscard]] Quote quote(const RawLine& line) const;
  [[nodiscard]] std::vector<Event> events_in(const TestOutput& output) const;
  [[nodiscard]] Event failed_check(const RawLine& line, std::string_view message,
                                   Stack stack) const;

  // The length of what a CI system or a launcher has put before the line. A runner's own prefixes
  // look the same, so it is at most that of the line with which the runner began.
  [[nodiscard]] std::size_t prefix_length(std::string_view text,
                                          std::size_t most = std::string_view::npos) const;
};

}  // namespace cutriage::analyzer
