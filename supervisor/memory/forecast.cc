#include "supervisor/memory/forecast.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "lib/os/units.h"
#include "lib/recording/reader/memory_reader.h"
#include "lib/text/quantities.h"

namespace cutriage::supervisor::memory {
namespace {

using recording::layout::MemorySample;
using Samples = std::span<const MemorySample>;

constexpr std::uint64_t shortest_trend = 2 * os::second;
// Loading data looks like a leak until it stops. So a trend is believed for a small part of its
// length, unless it has lasted longer than loading does.
constexpr std::uint64_t long_trend = 30 * os::minute;
constexpr double reach_of_short_trend = 0.25;
constexpr double reach_of_long_trend = 4;
constexpr std::size_t parts = 5;

double seconds(std::uint64_t duration) { return static_cast<double>(duration) / os::second; }

struct Part {
  double time = 0;
  double job = 0;
  double headroom = 0;
  double count = 0;
};

// Means, so that the ups and downs of single steps cancel out.
std::optional<std::array<Part, parts>> means_of(Samples samples, std::uint64_t length) {
  const std::uint64_t start = samples.back().time_ns - length;
  std::array<Part, parts> means{};
  for (const MemorySample& sample : samples) {
    if (sample.time_ns < start) continue;
    Part& part = means[(sample.time_ns - start) / ((length / parts) + 1)];
    part.time += seconds(sample.time_ns - start);
    part.job += static_cast<double>(sample.job);
    part.headroom += static_cast<double>(sample.limit.headroom);
    ++part.count;
  }
  for (Part& part : means) {
    if (part.count == 0) return std::nullopt;
    part = {part.time / part.count, part.job / part.count, part.headroom / part.count};
  }
  return means;
}

std::optional<Forecast> forecast_from(Samples samples, std::uint64_t length) {
  const auto means = means_of(samples, length);
  if (!means) return std::nullopt;
  const auto rate_between = [](const Part& early, const Part& late) {
    return (early.headroom - late.headroom) / (late.time - early.time);
  };
  const Part& first = means->front();
  const Part& last = means->back();
  const double rate = rate_between(first, last);
  const bool is_the_jobs = last.job - first.job >= 0.5 * (first.headroom - last.headroom);
  if (rate <= 0 || !is_the_jobs) return std::nullopt;
  for (std::size_t i = 1; i < parts; ++i) {
    const double least = i + 1 == parts ? 0.7 : 0.4;  // it must not be levelling off
    if (rate_between((*means)[i - 1], (*means)[i]) < least * rate) return std::nullopt;
  }
  const double left = static_cast<double>(samples.back().limit.headroom) / rate;
  const double left_by_trend = (last.headroom / rate) - (seconds(length) - last.time);
  const double reach = length >= long_trend ? reach_of_long_trend : reach_of_short_trend;
  if (std::max(left, left_by_trend) > reach * seconds(length)) return std::nullopt;
  return Forecast{rate, seconds(length), left};
}

// Rounded to whole hours, minutes or seconds, since a forecast is no more exact than that.
std::string rough_duration(double length) {
  const std::uint64_t unit = length >= 2 * 3600 ? 3600 : length >= 2 * 60 ? 60 : 1;
  const std::uint64_t count = std::llround(std::max(length, 1.0) / static_cast<double>(unit));
  return duration_text(count * unit * os::second);
}

}  // namespace

std::optional<Forecast> forecast(Samples samples) {
  if (samples.empty() || samples.back().limit.bytes == 0) return std::nullopt;
  for (std::uint64_t length = samples.back().time_ns - samples.front().time_ns;
       length >= shortest_trend; length = length / 4 * 3) {
    if (const auto result = forecast_from(samples, length)) return result;
  }
  return std::nullopt;
}

std::string warning_text(const Forecast& trend, const recording::layout::MemoryLimit& limit,
                         const std::string& job_folder) {
  return fmt::format(
      "warning: host memory has grown by {} in {}. If that goes on, it reaches the limit of {} "
      "({}) in about {}. To see what grows: cutriage analyze {}",
      format_size(trend.bytes_per_second * trend.seconds_seen), rough_duration(trend.seconds_seen),
      size_text(limit.bytes), recording::name_of(limit), rough_duration(trend.seconds_left),
      job_folder);
}

double recent_rate(Samples samples) {
  double fastest = 0;
  for (std::size_t back = 1; back < samples.size(); ++back) {
    const MemorySample& earlier = samples[samples.size() - 1 - back];
    const std::uint64_t age = samples.back().time_ns - earlier.time_ns;
    if (age > os::second && back > 1) break;
    const std::uint64_t gained = std::max(os::excess(samples.back().job, earlier.job),
                                          os::excess(samples.back().shared, earlier.shared));
    fastest = std::max(fastest,
                       static_cast<double>(gained) / seconds(std::max(age, 50 * os::millisecond)));
  }
  return fastest;
}

}  // namespace cutriage::supervisor::memory
