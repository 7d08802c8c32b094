#include "analyzer/logs/shared_clock.h"

#include <algorithm>

namespace cutriage::analyzer {
namespace {

// A process writes its buffered output as it exits. So the log's last burst of work may have been
// done at any time before it was written.
double progress_before_last_burst(const TimedLog& log) {
  const auto burst = std::ranges::partition_point(
      log.marks, [&](const TimeMark& mark) { return mark.progress <= log.progress - 1; });
  return burst == log.marks.begin() ? 0 : std::prev(burst)->progress;
}

void add_progress_of(const TimedLog& log, const TimeMark& when, Event& event) {
  const auto progress_until = [&](auto is_earlier) {
    const auto end = std::ranges::partition_point(log.marks, is_earlier);
    return end == log.marks.begin() ? 0 : std::prev(end)->progress;
  };
  const double not_after = progress_until([&](const TimeMark& m) { return m.after < when.until; });
  // The supervisor takes a mark while a crashed process waits for it.
  const double before =
      event.recorded && event.kind == "crash"
          ? not_after
          : progress_until([&](const TimeMark& m) { return m.until <= when.after; });
  const double after = std::max(progress_before_last_burst(log) - not_after, 0.0);
  for (const auto& [field, more] : {std::pair("progress", before),
                                    {"progress_after", after},
                                    {"progress_unplaced", log.progress - before - after}})
    event.fields[field] = number_of(event, field).value_or(0) + more;
}

TimeMark time_of_line(const TimedLog& log, std::uint64_t line) {
  const auto mark = std::ranges::upper_bound(log.marks, line, {}, &TimeMark::next_line);
  if (mark != log.marks.end()) return *mark;
  return {.after = log.marks.empty() ? 0 : log.marks.back().after};
}

}  // namespace

void share_clock(std::span<TimedLog> logs, std::span<Event> recorded) {
  for (TimedLog& own : logs) {
    for (Event& event : own.events) {
      const TimeMark when = time_of_line(own, quote_of(event).line);
      if (!own.marks.empty()) event.fields["seen_at"] = when.after;
      for (const TimedLog& other : logs) {
        if (&other != &own) add_progress_of(other, when, event);
      }
    }
  }
  for (Event& event : recorded) {
    const auto time = number_of(event, "seen_at");
    for (const TimedLog& log : logs) {
      if (time && !log.marks.empty()) add_progress_of(log, {*time, *time}, event);
    }
  }
}

}  // namespace cutriage::analyzer
