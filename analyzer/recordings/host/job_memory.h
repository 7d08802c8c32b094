// What the supervisor saw of the host memory of the whole job.
#pragma once

#include <string>
#include <vector>

#include "analyzer/recordings/host/growth.h"
#include "analyzer/recordings/recorded_process.h"
#include "lib/recording/reader/memory_reader.h"

namespace cutriage::analyzer {

// The time of the first OOM kill shortly before the end, or else the end of the recording.
std::uint64_t time_of_trouble(const recording::JobMemory& memory);

// Empty under a ulimit, where Linux refuses memory and evicts nothing.
History headroom_before_thrashing(const recording::JobMemory& memory);

// The events `host_use` and `oom_victim`. `source` is the file's name.
void add_job_memory_events(const recording::JobMemory& memory, const std::string& source,
                           const std::vector<ProcessEvents>& processes, TimedEvents& events);

HostMemory host_memory_of(const recording::JobMemory& memory);

}  // namespace cutriage::analyzer
