// What the supervisor and the injector recorded of where a job's processes were.
#pragma once

#include <string>

#include "analyzer/model/live_stacks.h"
#include "analyzer/recordings/job_reader.h"
#include "lib/recording/reader/process_reader.h"
#include "lib/recording/store/job_snapshots.h"

namespace cutriage::analyzer {

void add_snapshots(const recording::JobSnapshots& snapshots, LiveStacks::Occasion occasion,
                   const std::string& source, Evidence& evidence);

// Adds the snapshots in one supervisor's folder, if it has any. Throws for a damaged file.
void read_snapshots(const RecordedFolder& folder, Evidence& evidence);

// Adds the process's collectives, and the CUDA call that it is inside.
void add_live_stacks(const recording::Process& process, const std::string& source,
                     Evidence& evidence);

}  // namespace cutriage::analyzer
