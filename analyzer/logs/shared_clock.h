// Puts the streams of one job, and its recorded events, on one clock.
#pragma once

#include <span>
#include <vector>

#include "analyzer/logs/log_clock.h"
#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

struct TimedLog {
  std::vector<Event> events;
  std::vector<TimeMark> marks;  // in order; none if it is not known when the log was written
  double progress = 0;          // in all
};

// Makes each event's `progress` and `progress_after` count the work of all these logs, and gives
// the work that may have come on either side of it as `progress_unplaced`. An event of a log with
// marks gets `seen_at`, which the recorded events have already.
void share_clock(std::span<TimedLog> logs, std::span<Event> recorded);

}  // namespace cutriage::analyzer
