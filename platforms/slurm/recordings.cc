#include "platforms/slurm/recordings.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <optional>

#include "lib/os/files.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/reader/rank.h"
#include "lib/recording/store/run_folder.h"
#include "lib/recording/store/run_summary.h"

namespace cutriage::slurm {
namespace {

using Ending = Recording::Ending;
using recording::RunSummary;

// Limits on the search, since a data set may lie beside the run folder.
constexpr std::size_t most_subfolders = 1000;
constexpr std::size_t most_probed = 16;

std::vector<fs::path> first_folders_in(const fs::path& folder, std::size_t most_folders,
                                       std::size_t most_entries) {
  std::vector<fs::path> folders;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end;
       !error && entry != end && folders.size() < most_folders && most_entries-- > 0;
       entry.increment(error)) {
    if (std::error_code broken; entry->is_directory(broken)) folders.push_back(entry->path());
  }
  return folders;
}

bool has_summary(const fs::path& folder) {
  std::error_code unreadable;
  return fs::exists(folder / recording::summary_name, unreadable);
}

bool looks_like_a_job(const fs::path& folder) {
  return has_summary(folder) ||
         std::ranges::any_of(first_folders_in(folder, 3, most_probed), [](const fs::path& part) {
           return recording::is_named_like_a_part(part) && has_summary(part);
         });
}

Ending ending_of(const RunSummary& run) {
  if (run.ended_ns == 0) return Ending::not_recorded;
  if (!recording::has_failed(run)) return Ending::succeeded;
  const int signal = run.signal != 0 ? run.signal : run.exit_code - 128;
  const bool was_stopped = (signal == SIGTERM && !recording::has_stopped_itself(run, SIGTERM)) ||
                           signal == SIGKILL || recording::got_sigterm(run);
  return was_stopped ? Ending::stopped : Ending::failed;
}

bool has_output(const fs::path& part) {
  return !recording::files_with_suffix(part, recording::output_suffix).empty() ||
         !recording::files_with_suffix(part, recording::live_output_suffix).empty();
}

std::optional<Recording> recording_in(const fs::path& job, const std::string& wanted,
                                      const std::set<std::string>& raw_ids) {
  std::optional<Recording> result;
  for (const fs::path& part : recording::part_folders(job)) {
    const std::optional<RunSummary> run = recording::summary_in(part);
    if (!run) continue;
    const auto get = [&](const char* name) { return recording::value_of(run->environment, name); };
    if (!result) {
      const std::string raw = get("SLURM_JOB_ID");
      const std::string array = get("SLURM_ARRAY_JOB_ID");
      const std::string id = array.empty() ? raw : array + "_" + get("SLURM_ARRAY_TASK_ID");
      if (raw.empty() ||
          (raw != wanted && array != wanted && id != wanted && !raw_ids.contains(raw)))
        break;
      result = {.folder = job,
                .id = id,
                .raw_id = raw,
                .restarts = recording::parse_rank(get("SLURM_RESTART_COUNT")).value_or(0),
                .started_ns = run->started_ns,
                .command = run->command,
                .has_output = has_output(part)};
    }
    result->ending = std::max(result->ending, ending_of(*run));
  }
  return result;
}

}  // namespace

std::vector<fs::path> run_folders_at(const fs::path& folder) {
  std::vector<fs::path> found = first_folders_in(folder, most_subfolders, 200 * most_subfolders);
  const bool is_run_folder =
      looks_like_a_job(folder) || std::ranges::any_of(found, looks_like_a_job);
  std::erase_if(found, [](const fs::path& each) {
    return looks_like_a_job(each) ||
           std::ranges::none_of(first_folders_in(each, most_probed, 16 * most_probed),
                                looks_like_a_job);
  });
  if (is_run_folder) found.push_back(folder);
  return found;
}

std::vector<Recording> recordings_of(const std::string& id, const std::set<std::string>& raw_ids,
                                     const std::vector<fs::path>& run_folders) {
  std::vector<Recording> recordings;
  std::set<fs::path> seen_folders;
  std::set<fs::path> seen_jobs;
  for (const fs::path& folder : run_folders) {
    std::error_code missing;
    if (!seen_folders.insert(fs::canonical(folder, missing)).second || missing ||
        access(folder.c_str(), R_OK | X_OK) != 0 || !fs::is_directory(folder, missing))
      continue;
    for (const fs::path& job : recording::job_folders(folder)) {
      auto found = recording_in(job, id, raw_ids);
      if (found && seen_jobs.insert(fs::canonical(job, missing)).second)
        recordings.push_back(std::move(*found));
    }
  }
  std::ranges::sort(recordings, {}, &Recording::started_ns);
  return recordings;
}

const Recording* deciding_recording(const std::vector<Recording>& recordings) {
  for (auto each = recordings.begin(); each != recordings.end(); ++each) {
    if (each->ending != Ending::succeeded &&
        std::ranges::count(each + 1, recordings.end(), each->command, &Recording::command) == 0)
      return &*each;
  }
  return recordings.empty() ? nullptr : &recordings.back();
}

}  // namespace cutriage::slurm
