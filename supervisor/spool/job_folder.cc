#include "supervisor/spool/job_folder.h"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <utility>

#include "lib/os/child_process.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/store/run_folder.h"
#include "supervisor/peers/shared_folder.h"
#include "supervisor/spool/group_access.h"
#include "supervisor/spool/spool.h"

namespace cutriage::supervisor {
namespace {

// Containers can share a host name and a pid, and no lock works on every shared file system. So a
// name is claimed by creating it.
fs::path create_private(const fs::path& run_folder, const std::string& name) {
  constexpr int most_losses = 100;
  std::error_code error;
  for (int attempt = 1; fs::create_directories(run_folder, error), !error; ++attempt) {
    const fs::path path = run_folder / (attempt == 1 ? name : fmt::format("{}.{}", name, attempt));
    if (mkdir(path.c_str(), 0700) == 0) {
      hide_from_git(path);
      return path;
    }
    // Another job that has ended well removes ./cutriage-runs if it is empty.
    if (errno == EEXIST || (errno == ENOENT && attempt < most_losses)) continue;
    error.assign(errno, std::generic_category());
    break;
  }
  throw std::system_error(error, "cannot write to " + run_folder.string());
}

std::string new_name() {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  return fmt::format("{:%Y%m%d-%H%M%S}-{}-{}", local, host_name(), getpid());
}

// `make` creates a folder under `run_folder`, and returns it if the group may read it. Of the
// folders above, only new ones are shared, since the user may have chosen the others' rights.
template <typename Make>
fs::path create_shared(const fs::path& run_folder, std::optional<gid_t> group, Make make) {
  if (!group) return make();
  std::vector<fs::path> folders;
  std::error_code unknown;
  for (fs::path above = run_folder; above.has_relative_path() && !fs::exists(above, unknown);
       above = above.parent_path())
    folders.push_back(above);
  const bool is_closed =
      folders.empty() && (fs::status(run_folder, unknown).permissions() &
                          (fs::perms::group_exec | fs::perms::others_exec)) == fs::perms::none;
  fs::path made = make();
  if (!made.empty()) folders.push_back(made);
  if (recording::is_named_like_a_part(made)) folders.push_back(made.parent_path());
  try {
    for (const fs::path& folder : folders) share_folder(folder, *group);
    if (is_closed && !made.empty())
      os::say("the group cannot read the recording until it may enter " + run_folder.string());
  } catch (const std::system_error& error) {
    os::say(error.what());
  }
  return made;
}

}  // namespace

JobFolder::JobFolder(const std::optional<fs::path>& run_folder, recording::Placement placement,
                     const std::optional<fs::path>& spool, std::optional<gid_t> group)
    : name_(new_name()),
      placement_(std::move(placement)),
      group_(group),
      run_folder_(run_folder.value_or(default_run_folder)) {
  const std::string spool_name = std::string(spool_prefix) + name_;
  if (!run_folder) {
    placement_.job.clear();
    path_ = create_private(spool.value_or(temporary_files()), spool_name);
    if (spool) spool_mark_ = mark_spool(path_, {});
    return;
  }
  path_ = destination_ = create_shared(run_folder_, group_, [&] {
    return placement_.job.empty() ? create_private(run_folder_, name_)
                                  : join_job(run_folder_, placement_);
  });
  if (!spool && (!is_on_network(destination_) || is_on_network(temporary_files()))) return;
  try {
    path_ = create_private(spool.value_or(temporary_files()), spool_name);
    spool_mark_ = mark_spool(path_, destination_);
  } catch (const std::system_error& error) {
    os::say(fmt::format("{}; recording straight into the run folder", error.what()));
  }
}

fs::path JobFolder::whole_job() const {
  const fs::path own = destination_.empty() ? path_ : destination_;
  std::error_code no_directory;
  return fs::absolute(placement_.job.empty() ? own : own.parent_path(), no_directory);
}

void JobFolder::start_recovery() {
  if (!spool_mark_) return;
  recovery_.start(path_.parent_path(), [&](const std::string& name) {
    // This run's group gets no access to another run's recording.
    fs::path made;
    create_shared(run_folder_, group_, [&] {
      made = create_private(run_folder_, name);
      return fs::path();
    });
    return made;
  });
}

void JobFolder::start_copying() {
  if (destination_.empty() || (path_ == destination_ && !group_)) return;
  try {
    copier_ = path_ == destination_ ? start_sharing(path_)
                                    : supervisor::start_copying(path_, destination_, descriptor());
  } catch (const std::system_error&) {
    return;  // out of processes; all is copied at the end
  }
}

void JobFolder::child_ended(pid_t child) {
  if (child == copier_) copier_ = 0;
  recovery_.child_ended(child);
}

// Not waited for long, since a server that has stalled can hold it for ever.
void JobFolder::stop_copying() {
  if (copier_ == 0) return;
  kill(copier_, SIGKILL);
  os::wait_for(std::exchange(copier_, 0), std::chrono::seconds(1));
}

void JobFolder::keep() {
  stop_copying();
  share();
  if (path_ == destination_) return;
  const bool is_temporary = destination_.empty();
  std::error_code ignored;
  try {
    if (is_temporary) {
      destination_ =
          create_shared(run_folder_, group_, [&] { return create_private(run_folder_, name_); });
    }
    copy_spool(path_, destination_);
  } catch (const std::system_error& error) {
    if (is_temporary) {
      fs::remove_all(destination_, ignored);
    } else {
      os::say(fmt::format("{}; the recording is in {}", error.what(), path_.string()));
    }
    destination_ = path_;
    return;
  }
  remove_spool(std::exchange(path_, destination_));
}

void JobFolder::share() const {
  if (!group_) return;
  share_files(destination_);
  if (!placement_.job.empty()) share_files(destination_.parent_path());
}

void JobFolder::remove() {
  stop_copying();
  if (!placement_.job.empty()) leave_job(destination_);
  std::error_code ignored;
  remove_spool(path_);
  fs::remove_all(destination_, ignored);
  // Only the last of the job's supervisors finds these empty.
  if (!placement_.job.empty()) rmdir(destination_.parent_path().c_str());
  if (!destination_.empty() && run_folder_ == default_run_folder) rmdir(default_run_folder);
}

// Linux gives no read lease on such a file.
bool is_open_for_writing(const fs::path& file) {
  const os::Descriptor opened(open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  return opened && fcntl(opened.get(), F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
}

std::string host_name() {
  utsname machine{};
  uname(&machine);
  return machine.nodename;
}

void restore_job_folder(const fs::path& folder) {
  std::error_code ignored;
  fs::create_directories(folder.parent_path(), ignored);
  if (mkdir(folder.c_str(), 0700) == 0) hide_from_git(folder);
}

void hide_from_git(const fs::path& folder) {
  const os::Descriptor file(open((folder / recording::git_ignore_name).c_str(),
                                 O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (file) os::write_all(file.get(), recording::git_ignore_text);
}

fs::path temporary_files() {
  const fs::path chosen = os::variable("TMPDIR");
  std::error_code ignored;
  const bool is_usable = fs::is_directory(chosen, ignored) && access(chosen.c_str(), W_OK) == 0;
  return is_usable ? fs::absolute(chosen) : "/tmp";
}

}  // namespace cutriage::supervisor
