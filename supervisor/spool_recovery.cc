#include "supervisor/spool_recovery.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <set>

#include "recording/run_folder.h"
#include "recording/run_summary.h"
#include "recording/supervision.h"
#include "supervisor/child_process.h"
#include "supervisor/group_access.h"
#include "supervisor/job_folder.h"
#include "supervisor/name_stacks.h"
#include "supervisor/spool.h"

namespace cutriage::supervisor {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// The job waits for this. What is not done by then is left for the start after.
constexpr auto longest_recovery = 10s;

// Others can write to /tmp, and a mark says where files are to be written.
bool is_private_folder(const fs::path& folder) {
  struct stat status{};
  return lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         status.st_uid == geteuid() && (status.st_mode & S_IWOTH) == 0;
}

// None if its supervisor lives, or if another start is recovering it.
Descriptor lock_mark(const fs::path& spool) {
  Descriptor mark(open((spool / spool_mark_name).c_str(), O_RDWR | O_NOFOLLOW | O_CLOEXEC));
  struct stat status{};
  if (!mark || flock(mark.get(), LOCK_EX | LOCK_NB) != 0 || fstat(mark.get(), &status) != 0 ||
      status.st_nlink == 0 || status.st_uid != geteuid())
    return {};
  return mark;
}

std::vector<fs::path> unlocked_spools(const fs::path& folder) {
  std::vector<fs::path> spools;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (entry->path().filename().native().starts_with(spool_prefix) &&
        is_private_folder(entry->path()) && lock_mark(entry->path()))
      spools.push_back(entry->path());
  }
  return spools;
}

// A job goes on when all of cutriage is killed, and each of its processes has the variable.
std::set<fs::path> folders_in_use() {
  const std::string lead = std::string(1, '\0') + recording::job_folder_variable + "=";
  std::set<fs::path> names;
  std::error_code error;
  for (fs::directory_iterator entry("/proc", error), end; !error && entry != end;
       entry.increment(error)) {
    try {
      const std::string variables = '\0' + recording::read_file(entry->path() / "environ");
      if (const std::size_t at = variables.find(lead); at != std::string::npos)
        names.insert(fs::path(&variables[at + lead.size()]).filename());
    } catch (const std::system_error&) {
      continue;  // it has ended, or is another user's
    }
  }
  return names;
}

// This also sees the processes of another container. The kernel gives no lease on a file that
// anybody has open or mapped for writing.
bool is_being_written(const fs::path& path) {
  if (path.filename() == spool_mark_name) return false;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  return file && fcntl(file.get(), F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
}

std::optional<recording::RunSummary> summary_in(const fs::path& folder) {
  try {
    return recording::read_summary(folder / recording::summary_name);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

// Returns where it went, if anywhere.
fs::path recover(const fs::path& spool, const FolderMaker& make_folder) {
  const Descriptor lock = lock_mark(spool);
  const std::optional<recording::RunSummary> run = summary_in(spool);
  if (!lock || !run) return {};
  // Neither locks nor /proc need reach from one machine to another.
  if (is_on_network(spool)
          ? run->host != host_name()
          : std::ranges::any_of(recording::files_with_suffix(spool, ""), is_being_written))
    return {};

  fs::path destination = recording::read_file(spool / spool_mark_name);
  // A folder of that name may be another job's by now.
  const auto copy = destination.empty() ? std::nullopt : summary_in(destination);
  const bool is_own = copy && copy->started_ns == run->started_ns && copy->host == run->host;
  if (!is_own) {
    destination = fs::absolute(make_folder(spool.filename().native().substr(spool_prefix.size())));
    const std::string& text = destination.native();
    if (ftruncate(lock.get(), 0) != 0 || !recording::write_all(lock.get(), text))
      recording::throw_errno("write " + (spool / spool_mark_name).string());
  }
  copy_spool(spool, destination);
  remove_spool(spool);
  return destination;
}

void recover_all(const std::vector<fs::path>& spools, const FolderMaker& make_folder) {
  const std::set<fs::path> in_use = folders_in_use();
  std::vector<fs::path> recovered;
  for (const fs::path& spool : spools) {
    if (in_use.contains(spool.filename())) continue;
    try {
      const fs::path destination = recover(spool, make_folder);
      if (destination.empty()) continue;
      say("recovered the recording of a run that was killed: cutriage analyze " +
          destination.string());
      recovered.push_back(destination);
    } catch (const std::system_error& error) {
      say("cannot recover " + spool.string() + ": " + error.what());
    }
  }
  // The binaries are likelier to be here than where the folder will be read.
  for (const fs::path& destination : recovered) {
    name_remaining_stacks(destination);
    share_files(destination);
  }
}

}  // namespace

Descriptor mark_spool(const fs::path& spool, const fs::path& destination) {
  const fs::path path = spool / spool_mark_name;
  const std::string draft = path.string() + ".part";
  const std::string text = destination.empty() ? "" : fs::absolute(destination).string();
  Descriptor mark(open(draft.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  // It gets its name only once it is locked.
  if (mark && flock(mark.get(), LOCK_EX | LOCK_NB) == 0 && recording::write_all(mark.get(), text) &&
      rename(draft.c_str(), path.c_str()) == 0)
    return mark;
  unlink(draft.c_str());
  return {};
}

void recover_spools(const fs::path& folder, const FolderMaker& make_folder) {
  const std::vector<fs::path> spools = unlocked_spools(folder);
  if (spools.empty()) return;
  try {
    wait_or_kill(fork_child({STDERR_FILENO}, [&] { recover_all(spools, make_folder); }),
                 longest_recovery);
  } catch (const std::system_error&) {
    return;  // out of processes
  }
}

}  // namespace cutriage::supervisor
