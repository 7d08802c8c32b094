// Events for the host memory of a recorded job: the allocation sites that hold it, and refusals.
#pragma once

#include <filesystem>
#include <vector>

#include "analyzer/recordings/recorded_process.h"

namespace cutriage::analyzer {

// `processes` are the last of `evidence.processes`, which get their holders. `folder` is the job's,
// or empty for a process by itself. Throws for a damaged file, once all else is added.
void add_host_memory_events(const std::filesystem::path& folder,
                            std::vector<ProcessEvents>& processes, TimedEvents& events,
                            Evidence& evidence);

}  // namespace cutriage::analyzer
