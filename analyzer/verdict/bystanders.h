// Separates the rank that failed from its bystanders, by cause rather than by clock: whatever a
// rank does after it is told to stop, or loses its connection to another, is a follow-on failure.
#pragma once

#include <vector>

#include "analyzer/verdict/finding.h"

namespace cutriage::analyzer {

// With `stops_follow`, a signal from outside is known to be the launcher's answer to a failure.
void demote_bystanders(std::vector<Finding>& findings, const Evidence& evidence, bool stops_follow);

// The process that failed first, as far as the evidence shows. `best` is the verdict.
Origin first_to_fail(const Finding& best, const std::vector<Finding>& findings,
                     const Evidence& evidence);

}  // namespace cutriage::analyzer
