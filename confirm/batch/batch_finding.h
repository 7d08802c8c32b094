// Puts what the search for a batch size found into the report.
#pragma once

#include <span>

#include "analyzer/model/report.h"
#include "confirm/batch/batch_search.h"

namespace cutriage::confirm {

// The report has its confirmation and its experiments, with that of `arm`.
void add_batch_finding(const BatchSearch& search, const Arm& arm, std::span<const Run> runs,
                       analyzer::Report& report);

}  // namespace cutriage::confirm
