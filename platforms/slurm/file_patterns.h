// The filename patterns of sbatch's --output and --error, such as logs/%x-%j.out.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "platforms/slurm/records.h"

namespace cutriage::slurm {

// Empty if a part is not known, such as the node's name.
std::string expanded(const std::string& pattern, const SlurmRow& job);

// The files that exist, below the job's directory unless the pattern is absolute. Where the pattern
// has the job's id, any node and any step fit.
std::vector<std::filesystem::path> files_named_by(const std::string& pattern, const SlurmRow& job);

}  // namespace cutriage::slurm
