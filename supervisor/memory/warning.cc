#include "supervisor/memory/warning.h"

#include <fmt/format.h>

#include <algorithm>

#include "lib/os/units.h"
#include "lib/recording/reader/memory_reader.h"
#include "lib/text/quantities.h"

namespace cutriage::supervisor::memory {
namespace {

std::string size_text(double bytes) {
  return bytes >= os::gib ? fmt::format("{:.1f} GiB", bytes / os::gib)
                          : fmt::format("{:.0f} MiB", bytes / os::mib);
}

std::string duration_text(double seconds) {
  if (seconds >= 2 * 3600) return fmt::format("{:.0f} hours", seconds / 3600);
  if (seconds >= 2 * 60) return fmt::format("{:.0f} minutes", seconds / 60);
  return fmt::format("{:.0f} s", std::max(seconds, 1.0));
}

}  // namespace

std::string warning_text(const Forecast& trend, const recording::layout::MemoryLimit& limit,
                         const std::string& job_folder) {
  return fmt::format(
      "warning: host memory has grown by {} in {}. If that goes on, it reaches the limit of {} "
      "({}) in about {}. To see what grows: cutriage analyze {}",
      size_text(trend.bytes_per_second * trend.seconds_seen), duration_text(trend.seconds_seen),
      size_text(static_cast<double>(limit.bytes)), recording::name_of(limit),
      duration_text(trend.seconds_left), job_folder);
}

}  // namespace cutriage::supervisor::memory
