#include "analyzer/inputs/stream_pairs.h"

#include <cmath>

#include "lib/text/regex.h"

namespace cutriage::analyzer {
namespace {

// The name without the part that tells the stream. PBS writes job.o12 and job.e12.
std::string job_in_name(std::string name) {
  static const RE2 stream(
      R"((?:(?:std)?(?:out(?:put)?|err(?:or)?)|\.[oe])([-_.]?\d*(?:\.(?:log|txt))?)$)");
  RE2::Replace(&name, stream, "*\\1");
  return name;
}

// Timestamps of two time zones, or of two different runs, cannot be compared.
bool overlap_in_time(const TimedLog& a, const TimedLog& b) {
  constexpr double longest_lead = 15 * 60;  // less than any difference of time zones
  return !a.marks.empty() && !b.marks.empty() &&
         std::abs(a.marks.front().until - b.marks.front().until) < longest_lead;
}

}  // namespace

void StreamPairs::add(const std::string& name, TimedLog log) {
  if (!names_.empty() &&
      (name == names_.front() || job_in_name(name) != job_in_name(names_.front())))
    flush();
  names_.push_back(name);
  logs_.push_back(std::move(log));
  if (logs_.size() < 2) return;
  if (!overlap_in_time(logs_.front(), logs_.back())) {
    for (TimedLog& each : logs_) each.marks.clear();
  }
  share_clock(logs_, {});
  flush();
}

void StreamPairs::flush() {
  for (std::size_t i = 0; i < logs_.size(); ++i) take_(names_[i], std::move(logs_[i].events));
  names_.clear();
  logs_.clear();
}

}  // namespace cutriage::analyzer
