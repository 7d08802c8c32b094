// Facts about a job that the user states with --fact.
#pragma once

#include <string>
#include <vector>

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

// Parses KEY=VALUE entries, which add what a log lacks. Throws for an unknown key or a bad value.
Fields parse_facts(const std::vector<std::string>& entries);

}  // namespace cutriage::analyzer
