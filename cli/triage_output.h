#pragma once

#include <string>

#include "analyzer/triage/triage.h"
#include "cli/commands.h"

namespace cutriage::cli {

// Masks it, and anonymizes it if that was asked for.
void make_shareable(analyzer::Triage& triage, const Output& output);

// It must be shareable.
std::string render(const analyzer::Triage& triage, const Output& output);

}  // namespace cutriage::cli
