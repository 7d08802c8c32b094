// The host memory of a recorded job.
#pragma once

#include <filesystem>
#include <vector>

#include "analyzer/readers/recorded_process.h"

namespace cutriage::analyzer {

// `folder` is the job's, or empty for a process by itself. Throws for a damaged file.
void add_host_memory_events(const std::filesystem::path& folder,
                            std::vector<ProcessEvents>& processes, TimedEvents& events,
                            Evidence& evidence);

std::vector<MemorySite> host_sites_of(const RecordedProcess& recorded);

}  // namespace cutriage::analyzer
