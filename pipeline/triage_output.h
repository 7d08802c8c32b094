// Renders the triage of many jobs in the format that the user asked for.
#pragma once

#include <string>

#include "analyzer/triage/triage.h"
#include "pipeline/report_options.h"

namespace cutriage::pipeline {

// Masks secrets, and anonymizes if that was asked for.
void make_shareable(analyzer::Triage& triage, const Output& output);

// Call make_shareable() first.
std::string render(const analyzer::Triage& triage, const Output& output);

}  // namespace cutriage::pipeline
