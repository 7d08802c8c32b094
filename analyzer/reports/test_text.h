#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "analyzer/model/report.h"

namespace cutriage::analyzer {

// The failed tests but that of the first diagnosis: each one's name, and under it what happened.
std::vector<std::string> other_test_lines(const Report& report, std::size_t width);

}  // namespace cutriage::analyzer
