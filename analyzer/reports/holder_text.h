// The rows of the text report that say who holds the host memory.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

// The lines of the user's code that hold the most, summed over the processes.
std::vector<std::string> holder_lines(const std::vector<Process>& processes, std::size_t width);

// The last large allocations of the largest process that was cut short, the very last first.
std::vector<std::string> allocation_lines(const std::vector<Process>& processes, std::size_t width);

}  // namespace cutriage::analyzer
