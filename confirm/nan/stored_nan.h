// FirstNan as the probe and the journal store it. Heavy: include it from .cc files only.
#pragma once

#include "analyzer/model/experiment.h"
#include "lib/recording/store/json_file.h"

namespace cutriage::analyzer {

CUTRIAGE_STORED(FirstNan, operation, phase, dtype, module, file, line, step, rank, library_line,
                reason, inputs, finite_in)

}  // namespace cutriage::analyzer
