// One supervisor's place in a job that has several.
#pragma once

#include <string>

namespace cutriage::recording {

// A number of -1 and a count of 0 are not known.
struct Placement {
  std::string job;       // the same for all its supervisors; empty for one that is alone
  int attempt = 1;       // how often a job of that name has started in this run folder
  std::string launcher;  // whose variables gave the numbers, if any did
  // Whether the command starts ranks of its own. Then the numbers below are those of launchers.
  bool starts_ranks = false;
  int number = -1;
  int count = 0;
  int local_number = -1;
  int local_count = 0;
  std::string node;   // as Slurm names this host
  std::string nodes;  // Slurm's list of them all, as in "gpu[01-04]"
};

}  // namespace cutriage::recording
