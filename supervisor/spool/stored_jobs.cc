#include "supervisor/spool/stored_jobs.h"

#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <functional>

#include "lib/os/clock.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/os/tasks.h"
#include "lib/os/units.h"
#include "lib/recording/format/process_format.h"
#include "lib/recording/reader/memory_reader.h"
#include "lib/recording/reader/process_reader.h"
#include "lib/recording/store/notebook.h"
#include "lib/recording/store/run_folder.h"
#include "lib/recording/store/run_summary.h"
#include "supervisor/spool/job_folder.h"
#include "supervisor/spool/spool.h"

namespace cutriage::supervisor {
namespace {

using State = StoredJob::State;

// The pid may since have gone to a process that started later.
bool is_alive(pid_t pid, std::uint64_t seen_ns) {
  return pid > 0 && !os::status_of(pid, pid).has_ended &&
         os::start_time_ns(pid) <= seen_ns + (2 * os::second);
}

// The folder of a supervisor that is alone has its host and pid at the end of its name. Else 0.
pid_t supervisor_named_by(const fs::path& folder) {
  const std::string name = folder.filename();
  const std::string before = "-" + host_name() + "-";
  const std::size_t at = name.rfind(before);
  return at == std::string::npos ? 0 : std::atoi(&name[at + before.size()]);
}

// A failure to read is no sign of anything.
template <typename Read>
auto unless_damaged(Read read) -> std::optional<decltype(read())> {
  try {
    return read();
  } catch (const recording::NewerFormat&) {
    throw;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

std::vector<recording::Process> headers_in(const fs::path& folder) {
  std::vector<recording::Process> processes;
  for (const fs::path& file : recording::files_with_suffix(folder, recording::process_suffix)) {
    auto process = unless_damaged([&] {
      return recording::parse_process(os::read_file(file, sizeof(recording::layout::Header)), file);
    });
    if (process) processes.push_back(std::move(*process));
  }
  return processes;
}

bool is_locked(const fs::path& folder) {
  const auto ask = [&] {
    return recording::read_job_memory(folder / recording::memory_file_name).is_being_written;
  };
  return unless_damaged(ask).value_or(false);
}

// A write to a mapped file need not change its time, so silence on another host tells nothing.
State state_without_summary(const fs::path& folder, StoredJob& job) {
  for (const fs::path& file : recording::files_with_suffix(folder, recording::process_suffix)) {
    const auto process = unless_damaged([&] { return recording::read_process(file); });
    if (!process || process->host == host_name() || process->exit_code || !process->crashes.empty())
      continue;
    job.host = process->host;
    return State::perhaps_running;
  }
  return State::ended_bare;
}

State state_of_part(const fs::path& folder, StoredJob& job) {
  const std::string host = host_name();
  // A process can outlive its job, and go on recording.
  const bool has_live_process =
      std::ranges::any_of(headers_in(folder), [&](const recording::Process& process) {
        return process.host == host && !process.exit_code &&
               is_alive(process.pid, process.created_ns);
      });
  const auto run =
      unless_damaged([&] { return recording::read_summary(folder / recording::summary_name); });
  if (run) {
    job.has_failed |= recording::has_failed(*run);
    job.ended_ns = std::max(job.ended_ns, run->ended_ns);
  }
  if (has_live_process || is_locked(folder)) return State::running;
  if (!run) return state_without_summary(folder, job);
  if (run->ended_ns != 0) return State::ended;

  job.host = run->host;
  // The copy of a spool is never locked.
  if (run->host == host && is_alive(supervisor_named_by(folder), run->started_ns))
    return State::running;
  const auto notebook = unless_damaged([&] { return recording::read_notebook_state(folder); });
  if (run->host == host && notebook && *notebook) {
    return is_alive((*notebook)->pid, (*notebook)->activity.since_ns) ? State::running
                                                                      : State::cut_off;
  }
  const bool is_out_of_sight = run->host != host || is_on_network(folder);
  return is_out_of_sight && job.written_ns + longest_silence_ns > os::wall_clock_ns()
             ? State::perhaps_running
             : State::cut_off;
}

}  // namespace

std::uint64_t last_written_ns(const fs::path& folder) {
  std::uint64_t latest = 0;
  std::error_code gone;
  for (fs::recursive_directory_iterator entry(folder, gone); !gone && entry != end(entry);
       entry.increment(gone)) {
    struct stat file{};
    if (lstat(entry->path().c_str(), &file) != 0 || S_ISDIR(file.st_mode)) continue;
    const auto seconds = static_cast<std::uint64_t>(std::max<time_t>(file.st_mtim.tv_sec, 0));
    latest = std::max<std::uint64_t>(latest, (seconds * os::second) + file.st_mtim.tv_nsec);
  }
  return latest;
}

std::optional<StoredJob> stored_job(const fs::path& folder) {
  try {
    if (recording::job_folders(folder) != std::vector{folder}) return std::nullopt;
    StoredJob job{.folder = folder, .written_ns = last_written_ns(folder)};
    for (const fs::path& part : recording::part_folders(folder))
      job.state = std::min(job.state, state_of_part(part, job));
    if (job.ended_ns == 0) job.ended_ns = job.written_ns;
    return job;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

std::vector<StoredJob> stored_jobs(const fs::path& run_folder) {
  std::vector<StoredJob> jobs;
  std::error_code gone;
  for (fs::directory_iterator entry(run_folder, gone); !gone && entry != end(entry);
       entry.increment(gone)) {
    struct stat folder{};
    if (lstat(entry->path().c_str(), &folder) != 0 || !S_ISDIR(folder.st_mode) ||
        folder.st_uid != geteuid()) {
      continue;
    }
    if (std::optional<StoredJob> job = stored_job(entry->path())) jobs.push_back(std::move(*job));
  }
  std::ranges::sort(jobs, std::greater(), &StoredJob::written_ns);
  return jobs;
}

fs::path jupyter_run_folder() {
  fs::path state = os::variable("XDG_STATE_HOME");
  if (!state.is_absolute()) {
    fs::path home = os::variable("HOME");
    if (!home.is_absolute()) home.clear();
    if (const passwd* user = home.empty() ? getpwuid(geteuid()) : nullptr) home = user->pw_dir;
    if (home.empty()) return {};
    state = home / ".local/state";
  }
  return state / "cutriage/kernels";
}

std::vector<fs::path> usual_run_folders() {
  std::vector<fs::path> folders{default_run_folder};
  for (const fs::path& folder : {fs::path(os::variable("CUTRIAGE_OUT")), jupyter_run_folder()}) {
    const auto is_same = [&](const fs::path& other) {
      std::error_code missing;
      return other == folder || fs::equivalent(other, folder, missing);
    };
    if (!folder.empty() && std::ranges::none_of(folders, is_same)) folders.push_back(folder);
  }
  return folders;
}

}  // namespace cutriage::supervisor
