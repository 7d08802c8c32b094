// What the last stage of a verdict does with the exceptions of kernels.
#pragma once

#include <optional>

#include "analyzer/model/report.h"

namespace cutriage::analyzer {

// Gives each process of the report its first fault. A dump counts before a log.
void add_gpu_faults(const Evidence& run, Report& report);

// The run as it is signed: signatures of version 1 were made before these faults were read. None if
// the run has no such fault.
std::optional<Evidence> without_gpu_faults(const Evidence& run);

}  // namespace cutriage::analyzer
