// Finds a batch job's logs, and the run folders that its script and its logs name.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/slurm/records.h"

namespace cutriage::cli::slurm {

using Paths = std::vector<std::filesystem::path>;

// The files in these folders, and one level below, that are named like logs and have a number.
Paths possible_logs(const Paths& folders);

// The ids, such as 800_3, that their names have of this array.
std::vector<std::string> tasks_named_by(const Paths& logs, const std::string& array);

// Where Slurm or the batch script says, or else those of `possible` that have the job's id.
Paths logs_of(const SlurmRow& job, const Paths& possible);

// False for a name under which another job may have written since.
bool has_jobs_id(const SlurmRow& job, const std::filesystem::path& log);

// Guesses, of which any may be wrong.
Paths run_folders_named_by(const SlurmRow& job, const Paths& logs);

}  // namespace cutriage::cli::slurm
