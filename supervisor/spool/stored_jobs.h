// The jobs that lie in run folders, and what has become of each.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "lib/os/units.h"
#include "lib/recording/format/job_files.h"

namespace cutriage::supervisor {

struct StoredJob {
  using State = recording::JobState;
  std::filesystem::path folder;
  State state = State::ended;
  bool has_failed = false;  // some part has, even if others run on
  std::string host;
  std::uint64_t written_ns = 0;  // when a file of it last changed, since the Unix epoch
  std::uint64_t ended_ns = 0;    // the same, unless its end was recorded
};

// A running supervisor writes to its run folder more often than this, also through a spool.
inline constexpr std::uint64_t longest_silence_ns = 15 * os::minute;

// None unless the folder is a job's, and can be read.
std::optional<StoredJob> stored_job(const std::filesystem::path& folder);

// This user's jobs, the most recently written first. Links in the run folder are skipped.
std::vector<StoredJob> stored_jobs(const std::filesystem::path& run_folder);

// When any file below the folder last changed. Follows no link.
std::uint64_t last_written_ns(const std::filesystem::path& folder);

// Where Jupyter kernels record. Empty if the user has no home.
std::filesystem::path jupyter_run_folder();

// ./cutriage-runs, CUTRIAGE_OUT and the Jupyter kernels' folder, each once. They need not exist.
std::vector<std::filesystem::path> usual_run_folders();

}  // namespace cutriage::supervisor
