// Puts what the NaN probe found into the report.
#pragma once

#include "analyzer/model/report.h"
#include "confirm/statistics/inquiry.h"

namespace cutriage::confirm {

// For the standing of the probe's arm, whose experiment is the report's last. A finding counts only
// if its run failed as `reference` did.
void add_nan_finding(const Standing& standing, const Run& reference, analyzer::Report& report);

}  // namespace cutriage::confirm
