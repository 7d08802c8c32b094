#include "supervisor/spool/spool_recovery.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <csignal>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "lib/os/child_process.h"
#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/os/tasks.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/format/supervision.h"
#include "lib/recording/store/run_folder.h"
#include "lib/recording/store/run_summary.h"
#include "supervisor/crash/store_stacks.h"
#include "supervisor/spool/group_access.h"
#include "supervisor/spool/job_folder.h"
#include "supervisor/spool/spool.h"

namespace cutriage::supervisor {

struct SpoolRecovery::Progress {
  std::atomic<bool> has_job_ended = false;
  std::atomic<bool> is_all_moved = false;
  std::array<char, PATH_MAX> spool{};  // the spool being moved
};

namespace {

using namespace std::chrono_literals;

// A short job's supervisor waits this long from its start. Other spools wait for the next run.
constexpr auto longest_moving = 5s;
constexpr auto longest_late_naming = 10s;

// Others can write to /tmp, and a mark says where files are to be written.
bool is_private_folder(const fs::path& folder) {
  struct stat status{};
  return lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         status.st_uid == geteuid() && (status.st_mode & S_IWOTH) == 0;
}

// None if its supervisor lives, or if another start is recovering it.
os::Descriptor lock_mark(const fs::path& spool) {
  os::Descriptor mark(
      open((spool / recording::spool_mark_name).c_str(), O_RDWR | O_NOFOLLOW | O_CLOEXEC));
  struct stat status{};
  if (!mark || flock(mark.get(), LOCK_EX | LOCK_NB) != 0 || fstat(mark.get(), &status) != 0 ||
      status.st_nlink == 0 || status.st_uid != geteuid())
    return {};
  return mark;
}

// Ordered by the last attempt, so that a spool that stalls does not block the others for ever.
std::multimap<fs::file_time_type, fs::path> unlocked_spools(const fs::path& folder) {
  std::multimap<fs::file_time_type, fs::path> spools;
  std::error_code error;
  std::error_code gone;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (entry->path().filename().native().starts_with(spool_prefix) &&
        is_private_folder(entry->path()) && lock_mark(entry->path()))
      spools.emplace(fs::last_write_time(entry->path() / recording::spool_mark_name, gone),
                     entry->path());
  }
  return spools;
}

// A job goes on when all of cutriage is killed, and each of its processes has the variable.
std::set<fs::path> folders_in_use() {
  std::set<fs::path> names;
  for (const pid_t pid : os::all_processes())
    names.insert(fs::path(os::variable_of(pid, recording::job_folder_variable)).filename());
  return names;
}

bool is_being_written(const fs::path& path) {
  return path.filename() != recording::spool_mark_name && is_open_for_writing(path);
}

// Returns where the spool was moved to, or an empty path.
fs::path recover(const fs::path& spool, const FolderMaker& make_folder) {
  const os::Descriptor lock = lock_mark(spool);
  if (!lock) return {};
  futimens(lock.get(), nullptr);
  const std::optional<recording::RunSummary> run = recording::summary_in(spool);
  if (!run) return {};
  // Neither locks nor /proc need reach from one machine to another.
  if (is_on_network(spool)
          ? run->host != host_name()
          : std::ranges::any_of(recording::files_with_suffix(spool, ""), is_being_written))
    return {};

  fs::path destination = os::read_file(spool / recording::spool_mark_name);
  // A folder of that name may be another job's by now.
  const auto copy = destination.empty() ? std::nullopt : recording::summary_in(destination);
  const bool is_own = copy && copy->started_ns == run->started_ns && copy->host == run->host;
  if (!is_own) {
    destination = fs::absolute(make_folder(spool.filename().native().substr(spool_prefix.size())));
    if (ftruncate(lock.get(), 0) != 0 || !os::write_all(lock.get(), destination.native()))
      os::throw_errno("write " + (spool / recording::spool_mark_name).string());
  }
  copy_spool(spool, destination);
  remove_spool(spool);
  return destination;
}

std::vector<fs::path> move_all(const fs::path& folder, const FolderMaker& make_folder,
                               SpoolRecovery::Progress& progress) {
  const auto spools = unlocked_spools(folder);
  if (spools.empty()) return {};
  const auto turn_to = [&](const fs::path& spool) {
    progress.spool[spool.native().copy(progress.spool.data(), progress.spool.size() - 1)] = '\0';
  };
  turn_to(spools.begin()->second);
  const std::set<fs::path> in_use = folders_in_use();
  std::vector<fs::path> recovered;
  for (const auto& [tried, spool] : spools) {
    if (in_use.contains(spool.filename())) continue;
    turn_to(spool);
    try {
      const fs::path destination = recover(spool, make_folder);
      if (destination.empty()) continue;
      os::say("recovered the recording of a run that was killed: cutriage analyze " +
              destination.string());
      recovered.push_back(destination);
    } catch (const std::system_error& error) {
      os::say(fmt::format("cannot recover {}: {}", spool.string(), error.what()));
    }
  }
  return recovered;
}

void recover_all(const fs::path& folder, const FolderMaker& make_folder,
                 SpoolRecovery::Progress& progress) {
  const std::vector<fs::path> recovered = move_all(folder, make_folder, progress);
  progress.is_all_moved = true;
  if (recovered.empty()) return;
  // Symbols can take much memory, which would count against the job's limit.
  sigset_t nudge;
  sigemptyset(&nudge);
  sigaddset(&nudge, SIGUSR1);
  while (!progress.has_job_ended) sigwaitinfo(&nudge, nullptr);
  // The binaries are likelier to be here than where the folder will be read.
  for (const fs::path& destination : recovered) {
    name_remaining_stacks(destination);
    share_files(destination);
  }
}

}  // namespace

os::Descriptor mark_spool(const fs::path& spool, const fs::path& destination) {
  const std::string text = destination.empty() ? "" : fs::absolute(destination).string();
  // The mark gets its name only once it is locked.
  return os::replace_with(spool / recording::spool_mark_name, 0600, [&](int mark) {
    return flock(mark, LOCK_EX | LOCK_NB) == 0 && os::write_all(mark, text);
  });
}

void SpoolRecovery::start(const fs::path& folder, const FolderMaker& make_folder) {
  void* memory =
      mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return;
  progress_.reset(new (memory) Progress, [](Progress* start) { munmap(start, sizeof(Progress)); });
  started_ = os::Clock::now();
  try {
    child_ = os::fork_child({STDERR_FILENO}, [&, supervisor = getpid()] {
      prctl(PR_SET_NAME, "cutriage-rescue");
      prctl(PR_SET_PDEATHSIG, SIGKILL);  // or whoever reads stderr might wait for ever
      if (getppid() == supervisor) recover_all(folder, make_folder, *progress_);
    });
  } catch (const std::system_error&) {
    return;  // out of processes
  }
}

void SpoolRecovery::finish(bool is_hurried) {
  const pid_t child = std::exchange(child_, 0);
  if (child == 0 || os::wait_for(child, 0s)) return;
  if (!is_hurried) {
    progress_->has_job_ended = true;
    kill(child, SIGUSR1);
    if (os::wait_for(child, started_ + longest_moving - os::Clock::now())) return;
    if (progress_->is_all_moved && os::wait_for(child, longest_late_naming)) return;
  }
  kill(child, SIGKILL);
  os::wait_for(child, 200ms);
  if (!progress_->is_all_moved && progress_->spool.front() != '\0') {
    os::say(
        fmt::format("gave up recovering {} for now; the next run tries again, unless you remove it",
                    progress_->spool.data()));
  }
}

}  // namespace cutriage::supervisor
