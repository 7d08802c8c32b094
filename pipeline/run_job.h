// cutriage run: supervises a job, and reports on it if it fails.
#pragma once

#include <chrono>
#include <string>

#include "pipeline/one_report.h"
#include "pipeline/report_options.h"
#include "supervisor/supervise.h"

namespace cutriage::pipeline {

struct RunRequest {
  supervisor::Job job;
  ReportOptions report;
  // As the user wrote them, or empty. They go into `job` only if the command is watched.
  std::string hang_timeout;
  std::string fail_on;
  std::string group;
};

// For auto, always or never. Any other word counts as auto.
supervisor::Tracing tracing_named(std::string_view name);

// "90s", "10m" or "1h". Throws for anything else, and blames `option`.
std::chrono::duration<double> parse_time(const std::string& option, const std::string& text,
                                         bool may_be_zero = false);

// Ends as the job did. Throws if the job cannot start.
[[noreturn]] void run_job(const RunRequest& request, const supervisor::Controller& controller,
                          const VerdictChannel& verdicts);

}  // namespace cutriage::pipeline
