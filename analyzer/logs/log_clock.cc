#include "analyzer/logs/log_clock.h"

#include <chrono>
#include <cmath>

#include "lib/text/strings.h"

namespace cutriage::analyzer {

std::optional<double> timestamp_of(std::string_view line) {
  constexpr std::string_view form = "0000-00-00 00:00:00";
  constexpr std::size_t longest_lead = 24;
  const std::size_t start = line.substr(0, longest_lead).find("20");
  if (start == std::string_view::npos || line.size() < start + form.size()) return std::nullopt;
  const std::string_view text = line.substr(start, form.size());
  if (text[4] != text[7] || (text[4] != '-' && text[4] != '/') || text[13] != ':' ||
      text[16] != ':')
    return std::nullopt;
  bool is_number = true;
  const auto part = [&](std::size_t at, std::size_t size) {
    const auto number = whole_number(text.substr(at, size));
    is_number = is_number && number;
    return static_cast<int>(number.value_or(0));
  };
  const std::chrono::year_month_day day = std::chrono::year(part(0, 4)) / part(5, 2) / part(8, 2);
  const int seconds = (((part(11, 2) * 60) + part(14, 2)) * 60) + part(17, 2);
  if (!is_number || !day.ok()) return std::nullopt;
  return std::chrono::duration<double>(std::chrono::sys_days(day).time_since_epoch()).count() +
         seconds;
}

void LogClock::read_time(const RawLine& line) {
  constexpr double longest_pause = 6 * 3600;
  constexpr std::size_t most_marks = 4096;
  const std::optional<double> time = timestamp_of(line.text);
  if (!time) return;
  if (std::abs(*time - latest_) > longest_pause) {
    started_ = *time;
  } else if (*time < latest_) {
    return;  // another process's line, or another time zone
  }
  // The timestamp is cut off at whole seconds.
  const double until = *time + 1;
  if (marks_.empty() || marks_.back().until != until) marks_.push_back({latest_, until});
  marks_.back().next_line = line.number + 1;
  marks_.back().progress = position_.progress;
  latest_ = *time;
  if (marks_.size() < most_marks) return;
  // Joins the older half in pairs, so that the end of the log stays the most exact.
  for (std::size_t i = 0; i < most_marks / 4; ++i) {
    const double after = marks_[2 * i].after;
    marks_[i] = marks_[(2 * i) + 1];
    marks_[i].after = after;
  }
  marks_.erase(marks_.begin() + (most_marks / 4), marks_.begin() + (most_marks / 2));
}

std::optional<double> LogClock::elapsed() const {
  return latest_ > started_ ? std::optional(latest_ - started_) : std::nullopt;
}

}  // namespace cutriage::analyzer
