#pragma once

#include <string>

#include "analyzer/model/report.h"
#include "cli/commands.h"

namespace cutriage::cli::slurm {

// Of the job's latest run; of an array, of the first task that failed. The paths of `options` are
// more folders to look in, and logs to use in place of those that are found. Throws if nothing at
// all is known of the job.
analyzer::Report diagnose_job(const std::string& id, const Options& options);

}  // namespace cutriage::cli::slurm
