// Measures how far a log has come: in work, in bytes and in time.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "analyzer/logs/log_formats.h"

namespace cutriage::analyzer {

struct LogPosition {
  double progress = 0;  // in lines of progress; other lines count for a fraction of one
  std::uint64_t bytes = 0;
};

// What came since the mark before was written between two times, in seconds since the Unix epoch.
struct TimeMark {
  double after = 0;
  double until = std::numeric_limits<double>::infinity();
  std::uint64_t next_line = 0;
  double progress = 0;
};

// The date and time near the start of a line, taken for UTC.
std::optional<double> timestamp_of(std::string_view line);

class LogClock {
 public:
  void count(const LineMatches& matches, std::string_view line) {
    // Dumps and epilogues in unknown formats have up to some hundred lines, and are no work. This
    // is a power of two, so that sums are exact.
    constexpr double other_line = 1.0 / 32;
    position_.bytes += line.size() + 1;
    if (matches.shows_progress) {
      position_.progress += 1;
    } else if (!matches.is_filler && !matches.is_alarming && !matches.is_significant()) {
      const std::size_t hash = std::hash<std::string_view>()(line);
      if (std::exchange(last_hash_, hash) != hash) position_.progress += other_line;
    }
  }
  [[nodiscard]] const LogPosition& position() const { return position_; }

  // Follows the log's own timestamps.
  void read_time(const RawLine& line);
  void restart() { started_ = latest_; }
  // By those timestamps, since the log's start, a restart or a long pause.
  [[nodiscard]] std::optional<double> elapsed() const;
  std::vector<TimeMark> take_marks() { return std::move(marks_); }

 private:
  LogPosition position_;
  std::size_t last_hash_ = 0;
  double started_ = 0;
  double latest_ = 0;
  std::vector<TimeMark> marks_;
};

}  // namespace cutriage::analyzer
