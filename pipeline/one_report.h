// Elects one of a job's supervisors to print its report, through marks in the job's folder.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>

#include "analyzer/model/report.h"
#include "lib/recording/store/run_summary.h"
#include "pipeline/report_options.h"

namespace cutriage::pipeline {

// Takes a short verdict on the job to the controller that started this supervisor.
struct VerdictChannel {
  std::function<std::string(const analyzer::Report&)> summarize;  // unset if none is wanted
  std::function<void(std::string_view)> deliver;
};

// `folder` is that of a supervisor whose command has failed. The first supervisor to get here
// reports on the whole job. The others wait for its report, since a launcher kills them all once
// one has ended, and print only a failure of their own that has another cause. Each supervisor
// delivers the verdict on the whole job.
void report_once(const std::filesystem::path& folder, ReportOptions options,
                 const VerdictChannel& verdicts);

// The first of the job's supervisors to get here calls `hook`. The others wait for that, as above.
void run_hook_once(const std::filesystem::path& job, const recording::RunSummary& run,
                   std::chrono::seconds limit, const std::function<void()>& hook);

}  // namespace cutriage::pipeline
