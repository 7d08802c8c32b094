// Forecasts when the job's memory will reach its limit, and words the warning.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "lib/recording/format/memory_format.h"

namespace cutriage::supervisor::memory {

struct Forecast {
  double bytes_per_second = 0;
  double seconds_seen = 0;  // of that trend
  double seconds_left = 0;
};

// None unless the job's own growth has been steady, and has gone on so long, for the room that is
// left, that it is unlikely to be the job's start-up. `samples` are oldest first.
std::optional<Forecast> forecast(std::span<const recording::layout::MemorySample> samples);

// The one line that a job gets while it still lives.
std::string warning_text(const Forecast& trend, const recording::layout::MemoryLimit& limit,
                         const std::string& job_folder);

// How fast the job has grown in the last second or so, in bytes a second.
double recent_rate(std::span<const recording::layout::MemorySample> samples);

}  // namespace cutriage::supervisor::memory
