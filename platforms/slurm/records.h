// Asks Slurm about a job. scontrol forgets it minutes after its end, and sacct needs accounting,
// so either may have nothing to say.
#pragma once

#include <string>
#include <vector>

#include "analyzer/logs/slurm_reader.h"

namespace cutriage::slurm {

using analyzer::cell_of;
using analyzer::SlurmRecord;
using analyzer::SlurmRow;

struct Records {
  std::vector<SlurmRecord> jobs;  // one for each task of an array, of its latest run
  std::string why_no_accounting;
};

Records ask_slurm(const std::string& id);

// Merges the output of `sacct --parsable2` and `scontrol show job`, either of which may be empty.
std::vector<SlurmRecord> parse_records(const std::string& sacct, const std::string& scontrol);

// Adds the columns that need a call each: older sacct lacks some, and any may hold a bar.
void ask_for_details(SlurmRecord& record);

}  // namespace cutriage::slurm
