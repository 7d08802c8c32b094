#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <stdexcept>

#include "cli/commands.h"
#include "confirm/run/journal.h"
#include "lib/os/child_process.h"
#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/recording/store/own_files.h"
#include "lib/text/plain_text.h"
#include "lib/text/quantities.h"
#include "supervisor/spool/stored_jobs.h"

namespace cutriage::cli {
namespace {

namespace fs = std::filesystem;
using supervisor::StoredJob;
using State = StoredJob::State;

// A bare 30 that was meant as days must not pass for seconds.
std::uint64_t cutoff_ns(const std::string& age) {
  const bool has_unit = !age.empty() && std::isalpha(static_cast<unsigned char>(age.back())) != 0;
  const double seconds = has_unit ? parse_seconds(age).value_or(-1) : -1;
  if (!(seconds >= 0)) {
    throw std::invalid_argument(
        "--older-than needs a time with its unit, such as 30d or 12h, not '" + age + "'");
  }
  const std::uint64_t now = os::wall_clock_ns();
  return seconds * 1e9 >= static_cast<double>(now)
             ? 0
             : now - static_cast<std::uint64_t>(seconds * 1e9);
}

// The folder of confirm goes or stays as a whole, since its journal names its runs.
std::optional<StoredJob> as_inquiry(const fs::path& folder) {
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
  std::optional<StoredJob> job = as_inquiry(folder);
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
  // It may be recording in a spool.
  const bool is_fresh = job.written_ns + supervisor::longest_silence_ns > os::wall_clock_ns();
  return job.state == State::cut_off && is_fresh ? "its end is not recorded yet" : "";
}

void print(const std::string& line) { os::write_all(STDOUT_FILENO, printable(line) + "\n"); }

struct Tally {
  int jobs = 0;
  std::uint64_t bytes = 0;
  bool has_trouble = false;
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

std::vector<fs::path> folders_to_clean(const Options& options) {
  std::vector<fs::path> folders(options.paths.begin(), options.paths.end());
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

int clean(const Options& options) {
  const std::uint64_t cutoff = cutoff_ns(options.older_than);
  Tally tally;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const std::system_error& error) {
      os::say(printable(error.what()));
      tally.has_trouble = true;
    }
  };
  for (const fs::path& folder : folders_to_clean(options)) {
    std::vector<StoredJob> jobs;
    attempt([&] { jobs = jobs_in(folder); });
    for (const StoredJob& job : jobs) {
      if (job.written_ns < cutoff) attempt([&] { prune(job, options.dry_run, tally); });
    }
  }
  print(tally.jobs == 0
            ? "Nothing to remove."
            : (options.dry_run ? "Would remove " : "Removed ") + std::to_string(tally.jobs) +
                  (tally.jobs == 1 ? " job, " : " jobs, ") +
                  format_size(static_cast<double>(tally.bytes)) + ".");
  return tally.has_trouble ? 2 : 0;
}

}  // namespace cutriage::cli
