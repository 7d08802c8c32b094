// Chooses which of a job's findings are reported, and in which order.
#pragma once

#include <vector>

#include "analyzer/verdict/judge.h"

namespace cutriage::analyzer {

// Drops a fallback finding on a Python exception whose text another rule explains.
std::vector<Finding> without_explained_exceptions(const std::vector<Finding>& findings,
                                                  const Evidence& evidence);

// One finding for each cause that is worth reporting, best first. The best is the earliest of the
// strongest role, unless the job went on after it and then failed in another way. Findings of one
// cause pool their evidence.
std::vector<Finding> rank_failures(std::vector<Finding> findings, const Evidence& evidence);

}  // namespace cutriage::analyzer
