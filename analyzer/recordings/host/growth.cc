#include "analyzer/recordings/host/growth.h"

#include <algorithm>
#include <array>

#include "analyzer/logs/series.h"
#include "lib/os/units.h"

namespace cutriage::analyzer {
namespace {

constexpr std::uint64_t most_headroom_when_starved = 128 * os::mib;

// A job that spends most of its time at the limit has levelled off there, and does not crawl.
std::uint64_t onset_of_crawl(const History& headroom, std::uint64_t start_ns,
                             std::uint64_t end_ns) {
  const double little = bytes_at(headroom, start_ns) / 6;
  const auto onset = std::ranges::find_if(headroom, [&](const MemoryPoint& point) {
    return point.time_ns > start_ns && static_cast<double>(point.bytes) < little;
  });
  if (onset == headroom.end() || onset->time_ns >= end_ns) return end_ns;
  return end_ns - onset->time_ns <= 4 * (onset->time_ns - start_ns) ? onset->time_ns : end_ns;
}

}  // namespace

double bytes_at(const History& history, std::uint64_t time_ns) {
  const auto later = std::ranges::upper_bound(history, time_ns, {}, &MemoryPoint::time_ns);
  return later == history.begin() ? 0 : static_cast<double>(std::prev(later)->bytes);
}

std::uint64_t end_of_work(const History& headroom, std::uint64_t end_ns) {
  if (headroom.empty()) return end_ns;
  const std::uint64_t starved = std::min(
      std::ranges::max(headroom, {}, &MemoryPoint::bytes).bytes / 20, most_headroom_when_starved);
  std::uint64_t since = end_ns;
  for (const MemoryPoint& point : headroom) {
    if (point.time_ns > end_ns) break;
    if (point.bytes < starved) since = std::min(since, point.time_ns);
    if (point.bytes > 2 * starved) since = end_ns;
  }
  return since;
}

std::uint64_t describe_growth(const History& history, std::uint64_t start_ns,
                              const History& headroom, Fields& fields) {
  if (history.empty() || history.back().time_ns <= start_ns) return start_ns;
  std::uint64_t end = history.back().time_ns;
  // A job that gains most of its memory with little headroom does not crawl there.
  const auto leave_out_from = [&](std::uint64_t time_ns) {
    const double bytes = bytes_at(history, time_ns);
    if (time_ns > start_ns && bytes - bytes_at(history, start_ns) >= bytes_at(history, end) - bytes)
      end = time_ns;
  };
  leave_out_from(end_of_work(headroom, end));
  leave_out_from(onset_of_crawl(headroom, start_ns, end));
  const std::uint64_t length = end - start_ns;
  std::array<double, 21> values{};
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t steps_left = values.size() - 1 - i;
    values[i] = bytes_at(history, end - (length / (values.size() - 1) * steps_left));
  }
  describe_trend(values, fields);
  fields["seconds"] = static_cast<double>(length) / 1e9;
  fields["growth"] = values.back() - values.front();
  return start_ns + (length / 2);
}

}  // namespace cutriage::analyzer
