#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "confirm/run/journal.h"
#include "lib/os/child_process.h"
#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/os/units.h"
#include "lib/recording/store/own_files.h"
#include "lib/text/plain_text.h"
#include "lib/text/quantities.h"
#include "lib/text/strings.h"
#include "pipeline/commands.h"
#include "supervisor/spool/stored_jobs.h"

namespace cutriage::pipeline {
namespace {

using supervisor::StoredJob;
using State = StoredJob::State;

// The folder of confirm goes or stays as a whole, since its journal names its runs.
std::optional<StoredJob> as_confirm_folder(const fs::path& folder) {
  try {
    if (confirm::read_journal(folder).command.empty()) return std::nullopt;
    const bool is_in_use =
        flock(os::open_for_reading(folder).get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    return StoredJob{.folder = folder,
                     .state = is_in_use ? State::running : State::ended,
                     .written_ns = supervisor::last_written_ns(folder)};
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

std::optional<StoredJob> as_job(const fs::path& folder) {
  struct stat status{};
  if (lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid())
    return std::nullopt;
  std::optional<StoredJob> job = as_confirm_folder(folder);
  return job ? job : supervisor::stored_job(folder);
}

std::vector<StoredJob> jobs_in(const fs::path& folder) {
  if (std::optional<StoredJob> job = as_job(fs::canonical(folder))) return {*job};
  std::vector<StoredJob> jobs;
  std::error_code error;
  const fs::directory_iterator entries(folder, error);
  if (error) throw std::system_error(error, "cannot read " + folder.string());
  for (const fs::directory_entry& entry : entries) {
    if (std::optional<StoredJob> job = as_job(entry.path())) jobs.push_back(std::move(*job));
  }
  std::ranges::sort(jobs, {}, &StoredJob::written_ns);
  return jobs;
}

std::string why_it_may_be_live(const StoredJob& job) {
  if (job.state == State::running) return "it is still running";
  if (job.state == State::perhaps_running) return "it may still be running, on " + job.host;
  // A job that looks cut off may be recording in a spool, and not have copied anything lately.
  const bool is_fresh = job.written_ns + supervisor::longest_silence_ns > os::wall_clock_ns();
  return job.state == State::cut_off && is_fresh ? "its end is not recorded yet" : "";
}

void print(const std::string& line) { os::write_all(STDOUT_FILENO, printable(line) + "\n"); }

struct Tally {
  int jobs = 0;
  std::uint64_t bytes = 0;
  bool has_errors = false;
};

void prune(const StoredJob& job, bool is_dry, Tally& tally) {
  std::string reason = why_it_may_be_live(job);
  const recording::OwnFiles files =
      reason.empty() ? recording::own_files_in(job.folder) : recording::OwnFiles();
  if (!files.foreign.empty()) reason = "cutriage did not write its " + files.foreign.string();
  if (!reason.empty()) {
    print("kept " + job.folder.string() + ": " + reason);
    return;
  }
  if (!is_dry) recording::remove_own_files(job.folder, files);
  print((is_dry ? "would remove " : "removed ") + job.folder.string());
  ++tally.jobs;
  tally.bytes += files.bytes;
}

std::vector<fs::path> folders_to_clean(const std::vector<std::string>& paths) {
  std::vector<fs::path> folders(paths.begin(), paths.end());
  std::error_code missing;
  for (const fs::path& folder : folders) {
    if (!fs::is_directory(folder, missing))
      throw std::invalid_argument(folder.string() + " is not a folder");
  }
  if (!folders.empty()) return folders;
  folders = supervisor::usual_run_folders();
  std::erase_if(folders, [&](const fs::path& each) { return !fs::is_directory(each, missing); });
  return folders;
}

}  // namespace

int clean(const std::vector<std::string>& paths, double older_than_seconds, bool is_dry) {
  const std::uint64_t now = os::wall_clock_ns();
  const double age = older_than_seconds * os::second;
  const auto cutoff = age >= static_cast<double>(now) ? 0 : now - static_cast<std::uint64_t>(age);
  Tally tally;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const std::system_error& error) {
      os::say(printable(error.what()));
      tally.has_errors = true;
    }
  };
  for (const fs::path& folder : folders_to_clean(paths)) {
    std::vector<StoredJob> jobs;
    attempt([&] { jobs = jobs_in(folder); });
    for (const StoredJob& job : jobs) {
      if (job.written_ns < cutoff) attempt([&] { prune(job, is_dry, tally); });
    }
  }
  print(tally.jobs == 0 ? "Nothing to remove."
                        : fmt::format("{} {}, {}.", is_dry ? "Would remove" : "Removed",
                                      counted(tally.jobs, "job"), size_text(tally.bytes)));
  return tally.has_errors ? 2 : 0;
}

}  // namespace cutriage::pipeline
