// Takes tools such as profilers out of a command, and leaves what they would have run.
#pragma once

#include <string>
#include <vector>

#include "analyzer/edit/change.h"

namespace cutriage::analyzer {

// Returns the names of the tools that it removed. Variables that a tool gave to its command are
// given by `env` in its place.
std::vector<std::string> strip_wrappers(const std::vector<Wrapper>& tools, Words& words);

}  // namespace cutriage::analyzer
