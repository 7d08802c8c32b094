// The fourth stage of a verdict: finds the first cause on the chain that led to a run's ending.
#pragma once

#include <vector>

#include "analyzer/verdict/finding.h"

namespace cutriage::analyzer {

// One finding for each cause that is worth reporting, best first. A role says what can lead to
// what, so the first cause is the earliest finding of the strongest role. Findings of one cause and
// one process pool their evidence.
std::vector<Finding> first_causes(std::vector<Finding> chain, const Evidence& evidence);

}  // namespace cutriage::analyzer
