// Finds a batch job's logs, and the run folders that its script and its logs name.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "platforms/slurm/records.h"

namespace cutriage::slurm {

using Paths = std::vector<std::filesystem::path>;

// The files in these folders, and one level below, that are named like logs and have a number.
Paths possible_logs(const Paths& folders);

// The task ids of this array, such as 800_3, whose logs these are.
std::vector<std::string> tasks_named_by(const Paths& logs, const std::string& array);

// Those with the job's id in their names. The number may as well be a step's or a seed's.
Paths logs_with_id(const SlurmRow& job, const Paths& possible);

// The files that Slurm or the batch script names. Or else those of `possible` with the job's id
// that have Slurm's default name, or whose text names the job.
Paths logs_of(const SlurmRow& job, const Paths& possible);

// False for a name under which another job may have written since.
bool has_jobs_id(const SlurmRow& job, const std::filesystem::path& log);

// From --out and CUTRIAGE_OUT in the script, and from reports in the logs. Any may be wrong.
Paths run_folders_named_by(const SlurmRow& job, const Paths& logs);

}  // namespace cutriage::slurm
