#include "supervisor/job_folder.h"

#include <fmt/chrono.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <ctime>
#include <utility>

#include "recording/files.h"
#include "supervisor/child_process.h"
#include "supervisor/shared_folder.h"
#include "supervisor/spool.h"

namespace cutriage::supervisor {
namespace {

namespace fs = std::filesystem;

// Containers can share a host name and a pid, and no lock works on every shared file system. So a
// name is claimed by creating it.
fs::path create_private(const fs::path& run_folder, const std::string& name) {
  std::error_code error;
  fs::create_directories(run_folder, error);
  for (int attempt = 1; !error; ++attempt) {
    const fs::path path = run_folder / (attempt == 1 ? name : fmt::format("{}.{}", name, attempt));
    if (mkdir(path.c_str(), 0700) == 0) return path;
    if (errno != EEXIST) error.assign(errno, std::generic_category());
  }
  throw std::system_error(error, "cannot write to " + run_folder.string());
}

std::string new_name() {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  return fmt::format("{:%Y%m%d-%H%M%S}-{}-{}", local, host_name(), getpid());
}

}  // namespace

JobFolder::JobFolder(const std::optional<fs::path>& run_folder, recording::Placement placement,
                     const std::optional<fs::path>& spool)
    : name_(new_name()), placement_(std::move(placement)) {
  if (!run_folder) {
    placement_.job.clear();
    path_ = create_private(spool.value_or(temporary_files()), "cutriage-" + name_);
    return;
  }
  path_ = destination_ = placement_.job.empty() ? create_private(*run_folder, name_)
                                                : join_job(*run_folder, placement_);
  try {
    if (spool || (is_on_network(destination_) && !is_on_network(temporary_files())))
      path_ = create_private(spool.value_or(temporary_files()), "cutriage-" + name_);
  } catch (const std::system_error& error) {
    say(fmt::format("{}; recording with no spool", error.what()));
  }
}

void JobFolder::start_copying() {
  if (destination_.empty() || path_ == destination_) return;
  try {
    copier_ = supervisor::start_copying(path_, destination_);
  } catch (const std::system_error&) {
    return;  // out of processes; all is copied at the end
  }
}

void JobFolder::child_ended(pid_t child) {
  if (child == copier_) copier_ = 0;
}

// Not waited for long, since a server that has stalled can hold it for ever.
void JobFolder::stop_copying() {
  if (copier_ == 0) return;
  kill(copier_, SIGKILL);
  wait_for(std::exchange(copier_, 0), std::chrono::seconds(1));
}

void JobFolder::keep() {
  if (path_ == destination_) return;
  stop_copying();
  const bool is_temporary = destination_.empty();
  std::error_code ignored;
  try {
    if (is_temporary) destination_ = create_private(default_run_folder, name_);
    copy_spool(path_, destination_);
  } catch (const std::system_error& error) {
    if (is_temporary) {
      fs::remove_all(destination_, ignored);
    } else {
      say(fmt::format("{}; the recording is in {}", error.what(), path_.string()));
    }
    destination_ = path_;
    return;
  }
  fs::remove_all(std::exchange(path_, destination_), ignored);
}

void JobFolder::remove() {
  stop_copying();
  if (!placement_.job.empty()) leave_job(destination_);
  std::error_code ignored;
  fs::remove_all(path_, ignored);
  fs::remove_all(destination_, ignored);
  if (placement_.job.empty()) return;
  // Only the last of the job's supervisors finds these empty.
  const fs::path job_folder = destination_.parent_path();
  if (rmdir(job_folder.c_str()) == 0 && job_folder.parent_path() == default_run_folder)
    rmdir(default_run_folder);
}

std::string host_name() {
  utsname machine{};
  uname(&machine);
  return machine.nodename;
}

void restore_job_folder(const fs::path& folder) {
  std::error_code ignored;
  fs::create_directories(folder.parent_path(), ignored);
  mkdir(folder.c_str(), 0700);
}

fs::path temporary_files() {
  const char* chosen = std::getenv("TMPDIR");
  std::error_code ignored;
  return chosen != nullptr && fs::is_directory(chosen, ignored) && access(chosen, W_OK) == 0
             ? fs::absolute(chosen)
             : "/tmp";
}

}  // namespace cutriage::supervisor
