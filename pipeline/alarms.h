// What `run` makes of trouble that did not end the job: --fail-on, and the notice after exit code
// 0.
#pragma once

#include <filesystem>
#include <string>

#include "analyzer/model/report.h"
#include "pipeline/one_report.h"
#include "pipeline/report_options.h"
#include "supervisor/alarms/alarm_watch.h"

namespace cutriage::pipeline {

// For "crash,nan". Throws for any other word, and blames `option`.
supervisor::Kinds parse_fail_on(const std::string& option, const std::string& text);

// The job in `folder` may still be running.
supervisor::Alarms alarms_in(const std::filesystem::path& folder, ReportOptions options);

// What a job that exited with 0 never got past, on one line. Empty if there is nothing.
std::string notice_of(const analyzer::Report& report);

// Prints that in at most four lines, unless another of the job's supervisors has.
void tell_alarms(const std::filesystem::path& folder, ReportOptions options,
                 const VerdictChannel& verdicts);

}  // namespace cutriage::pipeline
