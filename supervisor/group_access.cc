#include "supervisor/group_access.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <stdexcept>

#include "recording/run_folder.h"
#include "supervisor/child_process.h"

namespace cutriage::supervisor {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr auto same_owner = static_cast<uid_t>(-1);

// The group changes first, or the old one could read it for a moment.
bool grant(const Descriptor& file, gid_t group, mode_t rights) {
  struct stat status{};
  return file && fstat(file.get(), &status) == 0 &&
         (status.st_gid == group || fchown(file.get(), same_owner, group) == 0) &&
         ((status.st_mode & rights) == rights ||
          fchmod(file.get(), (status.st_mode & ALLPERMS) | rights) == 0);
}

void keep_sharing(const fs::path& folder, pid_t supervisor) {
  prctl(PR_SET_NAME, "cutriage-group");
  // A user may have only so many of these. Without one, each wait takes its full time.
  const Descriptor news(inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
  inotify_add_watch(news.get(), folder.c_str(), IN_CREATE | IN_MOVED_TO);
  std::array<char, 4096> events{};
  while (getppid() == supervisor) {
    share_files(folder);
    is_readable_within(news.get(), 1s);
    while (news && read(news.get(), events.data(), events.size()) > 0) {
    }
  }
  share_files(folder);
}

}  // namespace

gid_t find_group(const std::string& name) {
  gid_t group = 0;
  const char* end = name.data() + name.size();
  if (const struct group* entry = getgrnam(name.c_str())) {
    group = entry->gr_gid;
  } else if (const auto parsed = std::from_chars(name.data(), end, group);
             parsed.ec != std::errc() || parsed.ptr != end) {
    throw std::runtime_error("there is no group '" + name + "'");
  }
  if (geteuid() != 0 && getegid() != group && group_member(group) == 0)
    throw std::runtime_error("you are not in the group '" + name + "'");
  return group;
}

void share_folder(const fs::path& folder, gid_t group) {
  const Descriptor opened(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!grant(opened, group, S_IRGRP | S_IXGRP))
    recording::throw_errno("let the group read " + folder.string());
}

void share_files(const fs::path& folder) {
  struct stat above{};
  if (stat(folder.c_str(), &above) != 0 || (above.st_mode & S_IRGRP) == 0) return;
  for (const fs::path& file : recording::files_with_suffix(folder, "")) {
    // A link, of either kind, may be to a file that is none of ours.
    struct stat status{};
    if (lstat(file.c_str(), &status) != 0 || status.st_uid != geteuid() || status.st_nlink != 1 ||
        (status.st_gid == above.st_gid && (status.st_mode & S_IRGRP) != 0))
      continue;
    grant(Descriptor(open(file.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)),
          above.st_gid, S_IRGRP);
  }
}

pid_t start_sharing(const fs::path& folder) {
  return fork_child({}, [&, supervisor = getpid()] { keep_sharing(folder, supervisor); });
}

}  // namespace cutriage::supervisor
