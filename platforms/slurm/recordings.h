// Finds the recordings of a Slurm job, by the variables that they hold.
#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace cutriage::slurm {

// One command of a batch script, with all its supervisors.
struct Recording {
  // In rising order of how much the ending tells of what ended the job.
  enum class Ending : std::uint8_t { succeeded, stopped, not_recorded, failed };

  std::filesystem::path folder;
  std::string id;  // such as 812, or 800_3
  std::string raw_id;
  int restarts = 0;
  std::uint64_t started_ns = 0;
  std::vector<std::string> command;
  Ending ending = Ending::succeeded;
  bool has_output = false;
};

// The folder itself and those in it, as far as they look like run folders.
std::vector<std::filesystem::path> run_folders_at(const std::filesystem::path& folder);

// Of the job or the array with that id, and of the jobs with those raw ids. Oldest first.
std::vector<Recording> recordings_of(const std::string& id, const std::set<std::string>& raw_ids,
                                     const std::vector<std::filesystem::path>& run_folders);

// Of the recordings of one run, the one that tells how it ended: the first that did not succeed,
// unless the script ran that command again. Or else the last.
const Recording* deciding_recording(const std::vector<Recording>& recordings);

}  // namespace cutriage::slurm
