#pragma once

#include <vector>

#include "analyzer/diagnosis/judge.h"

namespace cutriage::analyzer {

// One finding for each cause that is worth reporting, best first. The best is the earliest of the
// strongest role. Findings of one cause pool their evidence.
std::vector<Finding> rank_failures(std::vector<Finding> findings, const Evidence& evidence);

}  // namespace cutriage::analyzer
