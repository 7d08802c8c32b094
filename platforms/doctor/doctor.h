// cutriage doctor: says what will work on this machine, and how to fix the rest.
#pragma once

#include "pipeline/report_options.h"

namespace cutriage::doctor {

// Returns 0 whatever it finds. If `python` is empty, it tries the first on the PATH.
int examine_machine(const std::string& python, const pipeline::Output& output);

}  // namespace cutriage::doctor
