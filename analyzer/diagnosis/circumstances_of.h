#pragma once

#include "analyzer/diagnosis/report.h"

namespace cutriage::analyzer {

// What the readers found of the job's start, end and machine, with the excerpts that bear on the
// report's diagnoses.
Circumstances circumstances_of(const Evidence& evidence, const Report& report);

}  // namespace cutriage::analyzer
