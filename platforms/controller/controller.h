// The commands that a controller relies on to decide about a retry: Kubernetes, a batch script, CI.
#pragma once

#include "pipeline/run_job.h"
#include "platforms/controller/outcome.h"

namespace cutriage::controller {

// Runs the job, and keeps the summary file true from start to end.
[[noreturn]] void run_job(const pipeline::RunRequest& request, const Options& options);

// Prints the answer, and returns 0 if the job failed and a retry can help, or else 1.
int should_retry(const std::vector<std::string>& paths, const pipeline::ReportOptions& options);

}  // namespace cutriage::controller
