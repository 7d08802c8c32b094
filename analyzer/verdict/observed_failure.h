// Finds the observed event behind a verdict. A signature may be computed from nothing else.
#pragma once

#include <vector>

#include "analyzer/verdict/finding.h"
#include "analyzer/verdict/sandbox.h"

namespace cutriage::analyzer {

// The event behind `verdict`, with those of its fields that the rule files compute, and with what
// other events add to it. `sandbox` has the evidence loaded.
Event observed_failure(const Finding& verdict, const std::vector<Finding>& findings,
                       const Evidence& evidence, const RuleBook& book, Sandbox& sandbox);

}  // namespace cutriage::analyzer
