#include "confirm/run/horizon.h"

#include <algorithm>
#include <array>

#include "lib/text/strings.h"

namespace cutriage::confirm {
namespace {

constexpr std::array measures{&Progress::launches, &Progress::waits, &Progress::calls,
                              &Progress::lines};

constexpr std::uint64_t times_as_far = 4;
// A smaller count may be all from start-up, and never grow.
constexpr std::uint64_t least_telling = 3;
constexpr double shortest_stall = 60;

}  // namespace

Horizon::Horizon(std::span<const Run> runs) {
  for (const Run& run : runs) {
    if (run.arm != baseline || run.ending != Ending::failed) continue;
    if (!is_known_) nearest_ = run.progress;
    is_known_ = true;
    longest_ = std::max(longest_, run.seconds);
    for (const Measure measure : measures) {
      furthest_.*measure = std::max(furthest_.*measure, run.progress.*measure);
      nearest_.*measure = std::min(nearest_.*measure, run.progress.*measure);
    }
  }
  for (const Measure measure : measures) {
    // A pool decides how many calls there are, so they count only where nothing else does.
    if (measure == &Progress::calls && !telling_.empty()) continue;
    if (furthest_.*measure >= least_telling) telling_.push_back(measure);
  }
}

void Horizon::extend_for_batch(std::span<const Run> runs, std::uint64_t original,
                               std::uint64_t size) {
  for (const Run& run : runs) {
    const bool counts =
        run.arm == baseline || (run.batch_size != 0 && run.failure.error == "gpu-oom");
    if (run.ending != Ending::failed || !counts) continue;
    const std::uint64_t batch = run.batch_size != 0 ? run.batch_size : original;
    for (const Measure measure : measures)
      furthest_.*measure = std::max(furthest_.*measure, run.progress.*measure * batch / size);
  }
}

void Horizon::extend_for_probe() {
  constexpr std::uint64_t added_work = 16;
  for (const Measure measure : {&Progress::launches, &Progress::waits, &Progress::calls})
    furthest_.*measure *= added_work;
  longest_ *= 4;
}

// A change may alter what a step takes, so every measure that the run has must agree.
bool Horizon::is_passed_by(const Progress& progress) const {
  const auto passes = [&](Measure measure) {
    return progress.*measure >= times_as_far * (furthest_.*measure + 2);
  };
  const auto objects = [&](Measure measure) { return progress.*measure > 0 && !passes(measure); };
  if (telling_.empty()) return is_known_ && std::ranges::any_of(measures, passes);
  return std::ranges::any_of(telling_, passes) && std::ranges::none_of(telling_, objects);
}

bool Horizon::is_far_from(const Progress& progress) const {
  return !telling_.empty() && std::ranges::all_of(telling_, [&](Measure measure) {
    return 2 * (progress.*measure) < nearest_.*measure;
  });
}

double Horizon::longest_stall() const {
  return telling_.empty() ? 0 : std::max(shortest_stall, 10 * longest_);
}

std::string progress_text(const Progress& progress) {
  for (const auto& [count, unit] :
       {std::pair(progress.lines, "step"), std::pair(progress.launches, "kernel"),
        std::pair(progress.calls, "CUDA call")}) {
    if (count > 0) return counted(count, unit);
  }
  return "";
}

}  // namespace cutriage::confirm
