// Asks Slurm about a job. scontrol forgets it minutes after its end, and sacct needs accounting,
// so either may have nothing to say.
#pragma once

#include <string>
#include <vector>

#include "analyzer/logs/slurm_reader.h"

namespace cutriage::cli::slurm {

using analyzer::cell_of;
using analyzer::SlurmRecord;
using analyzer::SlurmRow;

struct Records {
  std::vector<SlurmRecord> jobs;  // one for each task of an array, of its latest run
  std::string why_no_accounting;
};

Records ask_slurm(const std::string& id);

// Adds what only newer releases of sacct have, and what may hold any character.
void ask_for_details(SlurmRecord& record);

}  // namespace cutriage::cli::slurm
