// Warns, before the job starts, of a profiler set-up that is sure to fail.
#pragma once

#include "pipeline/report_options.h"
#include "supervisor/supervise.h"

namespace cutriage::pipeline {

// What the rules say of this job in this environment, as printable text.
std::vector<std::string> launch_warnings(const supervisor::Job& job, const ReportOptions& options);

// Prints the warnings from a child process, so that the job runs whatever happens there.
void warn_of_doomed_profilers(const supervisor::Job& job, const ReportOptions& options);

}  // namespace cutriage::pipeline
