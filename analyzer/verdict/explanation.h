// For `analyze --explain`: every event of a run, and why its rule won or lost.
#pragma once

#include <span>
#include <vector>

#include "analyzer/verdict/run_verdict.h"

namespace cutriage::analyzer {

// Events without a quote, such as settings, are left out unless a rule fits them.
void add_explanation(const RunVerdict& verdict, const Evidence& run, std::size_t number,
                     std::vector<ExplainedEvent>& explanation);

void add_quoted_errors(std::span<const Event> quoted, std::vector<ExplainedEvent>& explanation);

}  // namespace cutriage::analyzer
