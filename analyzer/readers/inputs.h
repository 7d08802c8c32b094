// Finds out what each path is, and has it read.
#pragma once

#include <string>
#include <vector>

#include "analyzer/readers/job_reader.h"

namespace cutriage::analyzer {

// "-" is standard input. Throws, naming the path, for one that is missing, empty or not readable
// as a log or a recording.
Evidence read_inputs(const std::vector<std::string>& paths, LogFormats& formats,
                     const StackNamer& name_stacks);

}  // namespace cutriage::analyzer
