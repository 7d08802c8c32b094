// Collects the metadata that a report shows around its diagnosis.
#pragma once

#include "analyzer/model/report.h"

namespace cutriage::analyzer {

// What the readers found of the job's start, end and machine, with the excerpts that bear on the
// report's diagnoses.
Metadata metadata_of(const Evidence& evidence, const Report& report);

}  // namespace cutriage::analyzer
