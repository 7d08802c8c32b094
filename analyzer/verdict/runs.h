// The first stage of a verdict: splits a job's events into runs.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "analyzer/verdict/finding.h"

namespace cutriage::analyzer {

// For each event, how many runs came after its own. A run is over once something has ended it, no
// other rank still answers that ending, and the job has started anew or done more work.
std::vector<std::size_t> runs_after(std::span<const Event> events,
                                    std::span<const EventTraits> traits, bool has_succeeded);

// Moves the events of all runs but the last to `earlier_runs`.
void set_aside_earlier_runs(std::span<const EventTraits> traits, Evidence& job);

// Makes `progress_after` count only up to the end of an earlier run.
void close_run(std::span<const EventTraits> traits, Evidence& run);

}  // namespace cutriage::analyzer
