// What the supervisor and the injector recorded of where a job's processes were.
#pragma once

#include <string>

#include "analyzer/evidence/whereabouts.h"
#include "analyzer/readers/job_reader.h"
#include "recording/job_snapshots.h"
#include "recording/process_reader.h"

namespace cutriage::analyzer {

void add_snapshots(const recording::JobSnapshots& snapshots, Whereabouts::Occasion occasion,
                   const std::string& source, Evidence& evidence);

// Those of one supervisor's folder, if it has any. Throws for a damaged file.
void read_snapshots(const RecordedFolder& folder, Evidence& evidence);

// Its collectives, and the call that it is in.
void add_whereabouts(const recording::Process& process, const std::string& source,
                     Evidence& evidence);

}  // namespace cutriage::analyzer
