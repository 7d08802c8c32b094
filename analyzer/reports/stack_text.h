#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

// A few printable lines for a classified stack. Machinery is left out, and runs of frames that
// repeat, or that have no names, are folded.
std::vector<std::string> stack_lines(const Stack& stack, std::size_t width);

}  // namespace cutriage::analyzer
