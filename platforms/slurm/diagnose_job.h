// cutriage analyze --slurm: joins a job's Slurm record, logs and recordings into one report.
#pragma once

#include <string>

#include "analyzer/model/report.h"
#include "pipeline/report_options.h"

namespace cutriage::slurm {

// Reports on the job's latest run, or for an array on the first task that failed. A folder in
// `paths` is searched too, and a file replaces the logs that are found. Throws if nothing at all is
// known of the job.
analyzer::Report diagnose_job(const std::string& id, const std::vector<std::string>& paths,
                              const pipeline::ReportOptions& options);

}  // namespace cutriage::slurm
