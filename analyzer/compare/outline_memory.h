#pragma once

#include "analyzer/compare/outline.h"

namespace cutriage::analyzer {

// Fills in the GPUs, the host and the sites, each from the best source that has it.
void outline_memory(const Evidence& evidence, const Report& report, Outline& outline);

}  // namespace cutriage::analyzer
