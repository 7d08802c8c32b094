// What a run lived through, and which of its findings the user must hear of in any case.
#pragma once

#include <vector>

#include "analyzer/verdict/run_verdict.h"

namespace cutriage::analyzer {

// One entry for each kind of error that is not the run's ending, in the order of their first
// events.
std::vector<Survived> survived_in(const RunVerdict& verdict, const Evidence& run);

// Adds at most one of each kind.
void add_alarms(const RunVerdict& verdict, std::vector<Alarm>& alarms);

}  // namespace cutriage::analyzer
