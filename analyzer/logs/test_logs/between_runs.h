// The lines that no test runner printed: they show whether another step of the job failed.
#pragma once

#include <array>

#include "analyzer/logs/test_logs/test_output.h"

namespace cutriage::analyzer {

class BetweenRuns {
 public:
  explicit BetweenRuns(FoundTests& found) : found_(&found) {}

  void read(const RawLine& line);
  // A runner printed a line, so the job got past all that came before.
  void runner_printed();
  void finish();

 private:
  void end_step(const RawLine& line);
  // Adds a remark on the last lines, if they have anything to say, and forgets them.
  void judge_last_lines();

  FoundTests* found_;
  std::array<TestOutput::Kept, 32> last_{};  // a ring
  std::size_t count_ = 0;
  bool has_runner_ = false;
  bool is_step_of_runner_ = false;
  std::vector<Quote> failed_steps_;  // of a CI job, in which no runner printed
};

}  // namespace cutriage::analyzer
