// The parts of the text report that are about cutriage confirm.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "analyzer/model/report.h"

namespace cutriage::analyzer {

// Each experiment with its verdict, or for a dry run the plan.
std::vector<std::string> experiment_lines(const Report& report, std::size_t width);

std::vector<std::string> untested_lines(const Report& report, std::size_t width);

// The command that would test the diagnosis, in lines that can be pasted into a shell together.
std::vector<std::string> proving_lines(const Report& report, std::size_t width);

// The whole report of a confirm that has no failure to show.
std::string failureless_text(const Report& report);

}  // namespace cutriage::analyzer
