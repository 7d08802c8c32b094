// What Slurm says of one run of a batch job: its own record, and its lines in the job's log.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

class LogFormats;

// By the names of sacct's columns. What is not known is left out.
using SlurmRow = std::map<std::string, std::string>;

struct SlurmRecord {
  std::string source;  // the Slurm command that gave the job's state
  SlurmRow job;
  std::vector<SlurmRow> steps;
};

// Empty if the row lacks the column.
std::string cell_of(const SlurmRow& row, const std::string& column);

// Without `with_ending`, the job's own state and exit code are left out.
void add_slurm_record(const SlurmRecord& record, bool with_ending, Evidence& evidence);

struct SlurmLogPart {
  std::uint64_t skipped_lines = 0;
  bool only_slurms_lines = false;
};

void add_slurm_log(const std::string& path, const SlurmLogPart& part, LogFormats& formats,
                   Evidence& evidence);

// A log that is appended to has the job's earlier runs too. Returns their last line, or 0 if
// there is no sign of any. `started` is in Slurm's time format.
std::uint64_t end_of_earlier_runs(const std::string& path, const std::string& started);

}  // namespace cutriage::analyzer
