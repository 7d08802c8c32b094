#include "supervisor/peers/shared_folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "lib/os/files.h"
#include "lib/recording/reader/rank.h"
#include "lib/recording/store/run_folder.h"
#include "lib/text/strings.h"
#include "supervisor/spool/job_folder.h"

namespace cutriage::supervisor {
namespace {

constexpr std::string_view attempt_infix = "-attempt";
// A rank that starts later than this after a failure is of the next attempt.
constexpr std::time_t latest_straggler = 60;
constexpr int most_tries = 1000;

fs::path claim_path(const fs::path& job_folder, std::string_view mark) {
  return job_folder / replace_all(std::string(mark), "/", "-");
}

fs::path attempt_folder(const fs::path& run_folder, const std::string& job, int attempt) {
  return run_folder / (attempt == 1 ? job : fmt::format("{}{}{}", job, attempt_infix, attempt));
}

int latest_attempt(const fs::path& run_folder, const std::string& job) {
  const std::string prefix = job + std::string(attempt_infix);
  int latest = 1;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(run_folder, unreadable)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(prefix))
      latest = std::max(latest, recording::parse_rank(name.substr(prefix.size())).value_or(1));
  }
  return latest;
}

bool failed_long_ago(const fs::path& job_folder) {
  struct stat file{};
  return stat(claim_path(job_folder, recording::mark::failed).c_str(), &file) == 0 &&
         file.st_mtime + latest_straggler < std::time(nullptr);
}

// Slurm and Open MPI name each start anew, so there a rank that comes late is only slow. Under
// other launchers it may be the first rank of a restart, and must not be parted from its peers.
bool is_over(const fs::path& job_folder, const std::string& job) {
  const bool is_unique = job.starts_with("slurm-") || job.starts_with("openmpi-");
  return failed_long_ago(job_folder) ||
         (!is_unique && is_claimed(job_folder, recording::mark::reported));
}

bool has_left(const fs::path& own) {
  return is_claimed(own.parent_path() / recording::leavers_name, "." + own.filename().native());
}

std::string part_name(const recording::Placement& placement) {
  if (placement.number < 0) return std::string(recording::node_prefix) + host_name();
  const auto prefix = placement.starts_ranks ? recording::node_prefix : recording::rank_prefix;
  return fmt::format("{}{}", prefix, placement.number);
}

}  // namespace

fs::path join_job(const fs::path& run_folder, recording::Placement& placement) {
  int attempt = latest_attempt(run_folder, placement.job);
  if (is_over(attempt_folder(run_folder, placement.job, attempt), placement.job)) ++attempt;
  std::error_code error;
  for (int tries = 0; tries < most_tries; ++tries) {
    const fs::path job_folder = attempt_folder(run_folder, placement.job, attempt);
    fs::path own = job_folder / part_name(placement);
    if (has_left(own)) {
      ++attempt;
      continue;
    }
    fs::create_directories(run_folder, error);
    if (error) break;
    if ((mkdir(job_folder.c_str(), 0700) == 0 || errno == EEXIST) &&
        mkdir(own.c_str(), 0700) == 0) {
      hide_from_git(job_folder);
      hide_from_git(own);
      placement.attempt = attempt;
      return own;
    }
    error.assign(errno, std::generic_category());
    // The folder may be another user's. And a peer that succeeded removes an empty job folder.
    const bool is_taken =
        error == std::errc::file_exists ||
        (error == std::errc::permission_denied && access(job_folder.c_str(), F_OK) == 0);
    if (!is_taken && error != std::errc::no_such_file_or_directory) break;
    attempt += is_taken ? 1 : 0;
  }
  throw std::system_error(error, "cannot write to " + run_folder.string());
}

void leave_job(const fs::path& own) {
  const fs::path marks = own.parent_path() / recording::leavers_name;
  mkdir(marks.c_str(), 0700);
  claim(marks, "." + own.filename().native());
  std::error_code ignored;
  fs::remove_all(own, ignored);
  for (fs::directory_iterator entry(own.parent_path(), ignored), end; entry != end;
       entry.increment(ignored)) {
    if (recording::is_named_like_a_part(entry->path())) return;
  }
  fs::remove_all(marks, ignored);
  if (std::distance(fs::directory_iterator(own.parent_path(), ignored), {}) == 1)
    fs::remove(own.parent_path() / recording::git_ignore_name, ignored);
}

bool claim(const fs::path& job_folder, std::string_view mark) {
  const os::Descriptor file(
      open(claim_path(job_folder, mark).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  return file || errno != EEXIST;
}

bool is_claimed(const fs::path& job_folder, std::string_view mark) {
  // NFS remembers that a file was missing, until its folder is opened again.
  const os::Descriptor folder(open(job_folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return access(claim_path(job_folder, mark).c_str(), F_OK) == 0;
}

}  // namespace cutriage::supervisor
