// The output of pytest: a section for each failed test, and then a list with their full names.
#pragma once

#include <map>
#include <optional>

#include "analyzer/logs/test_logs/test_output.h"

namespace cutriage::analyzer {

class PytestLog {
 public:
  explicit PytestLog(FoundTests& found) : found_(&found) {}

  // False if the line is not part of a session.
  bool read(const RawLine& line);
  // With -qq pytest prints no totals, so a line after its list may be another program's.
  [[nodiscard]] bool may_have_ended() const { return session_.is_past_list; }
  void finish() { end_session(std::nullopt); }

 private:
  enum class Part : std::uint8_t { progress, reports, list, other };
  struct Session {
    std::uint64_t first_line = 0;
    std::size_t prefix = 0;
    Part part = Part::progress;
    int inner_sessions = 0;  // in what a test printed
    bool was_interrupted = false;
    bool has_header = false;  // so it will have totals
    bool is_past_list = false;
    std::vector<std::pair<std::string_view, Quote>> remarks;
    Quote last_heading;
    std::optional<TestResult> running;  // as --verbose shows it
    std::optional<TestResult> reported;
    TestOutput report;
    std::vector<TestResult> failed;
    std::vector<TestResult> seen_failing;             // in the progress lines
    std::multimap<std::string, std::size_t> unnamed;  // by the titles of their reports
  };

  bool read_heading(const RawLine& line);
  void read_remark(const RawLine& line);
  void read_progress(const RawLine& line);
  void read_report(const RawLine& line);
  bool read_list(const RawLine& line);
  void end_report();
  void end_session(std::optional<RawLine> totals);

  FoundTests* found_;
  Session session_;  // its first line is 0 while there is none
  std::size_t sessions_ = 0;
};

}  // namespace cutriage::analyzer
