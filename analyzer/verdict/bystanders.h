// Among ranks, cause comes before clock: what a rank does once it has been told to stop, or has
// seen a peer go, is a follow-on.
#pragma once

#include <vector>

#include "analyzer/verdict/judge.h"

namespace cutriage::analyzer {

// With `stops_follow`, a signal from outside is known to be the launcher's answer to a failure.
void demote_bystanders(std::vector<Finding>& findings, const Evidence& evidence, bool stops_follow);

// Who went first, as far as the evidence shows. `best` is the verdict.
Origin first_to_fail(const Finding& best, const std::vector<Finding>& findings,
                     const Evidence& evidence);

}  // namespace cutriage::analyzer
