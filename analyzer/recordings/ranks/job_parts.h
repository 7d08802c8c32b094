// Reads a job that had many supervisors, in time that is linear in their number and in bounded
// memory: where parts of a large job have the same evidence, only one is kept.
#pragma once

#include <filesystem>
#include <vector>

#include "analyzer/recordings/job_reader.h"

namespace cutriage::analyzer {

// Each folder is a job's, or a part's. Together they are one job.
void read_job(const std::vector<std::filesystem::path>& folders, LogFormats& formats,
              const StackNamer& name_stacks, Evidence& evidence);

}  // namespace cutriage::analyzer
