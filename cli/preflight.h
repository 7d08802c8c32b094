#pragma once

#include "cli/commands.h"

namespace cutriage::cli {

// Warns, before the job starts, of a profiler set-up that is sure to fail. The job runs all the
// same.
void warn_of_doomed_profilers(const Options& options);

}  // namespace cutriage::cli
