#include "supervisor/spool/group_access.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <grp.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <optional>
#include <stdexcept>
#include <utility>

#include "lib/os/child_process.h"
#include "lib/os/files.h"
#include "lib/os/sockets.h"
#include "lib/recording/store/run_folder.h"
#include "lib/text/strings.h"

namespace cutriage::supervisor {
namespace {

using namespace std::chrono_literals;

constexpr auto same_owner = static_cast<uid_t>(-1);
constexpr auto longest_look_up = 5s;

// In this order, neither can the new group write nor the old one read, even for a moment.
bool grant(const os::Descriptor& file, gid_t group, mode_t rights) {
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) return false;
  const mode_t mode = status.st_mode & ALLPERMS & ~S_IWGRP;
  return ((status.st_mode & S_IWGRP) == 0 || fchmod(file.get(), mode) == 0) &&
         (status.st_gid == group || fchown(file.get(), same_owner, group) == 0) &&
         ((mode & rights) == rights || fchmod(file.get(), mode | rights) == 0);
}

std::optional<gid_t> group_number(const std::string& text) {
  const auto number = whole_number(text);
  return number && std::in_range<gid_t>(*number) ? std::optional<gid_t>(*number) : std::nullopt;
}

// In a child, since a directory server may never answer.
gid_t look_up(const std::string& name) {
  auto ends = os::socket_pair();
  const int theirs = ends.second.get();
  const pid_t child = os::fork_child({theirs}, [&] {
    const group* entry = getgrnam(name.c_str());
    os::write_all(theirs, entry != nullptr ? fmt::to_string(entry->gr_gid) : "none");
  });
  ends.second.reset();
  const std::string answer = os::receive_text(ends.first.get(), longest_look_up);
  if (!os::wait_or_kill(child, 100ms)) os::wait_for(child, 1s);
  if (const std::optional<gid_t> group = group_number(answer)) return *group;
  throw std::runtime_error(answer.empty() ? "the look-up of the group '" + name + "' got no answer"
                                          : "there is no group '" + name + "'");
}

void keep_sharing(const fs::path& folder, pid_t supervisor) {
  prctl(PR_SET_NAME, "cutriage-group");
  // A user has few inotify instances. Without one, each wait takes its full time.
  const os::Descriptor news(inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
  inotify_add_watch(news.get(), folder.c_str(), IN_CREATE | IN_MOVED_TO);
  std::array<char, 4096> events{};
  while (getppid() == supervisor) {
    share_files(folder);
    os::is_readable_within(news.get(), 1s);
    while (news && read(news.get(), events.data(), events.size()) > 0) {
    }
  }
  share_files(folder);
}

}  // namespace

gid_t find_group(const std::string& name) {
  const std::optional<gid_t> number = group_number(name);
  const gid_t group = number ? *number : look_up(name);
  if (geteuid() != 0 && getegid() != group && group_member(group) == 0)
    throw std::runtime_error("you are not in the group '" + name + "'");
  return group;
}

void share_folder(const fs::path& folder, gid_t group) {
  const os::Descriptor opened(
      open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!grant(opened, group, S_IRGRP | S_IXGRP))
    os::throw_errno("let the group read " + folder.string());
}

void share_files(const fs::path& folder) {
  struct stat above{};
  if (stat(folder.c_str(), &above) != 0 || (above.st_mode & S_IRGRP) == 0) return;
  for (const fs::path& file : recording::files_with_suffix(folder, "")) {
    // A symbolic or hard link may lead to a file outside the recording.
    struct stat status{};
    if (lstat(file.c_str(), &status) != 0 || status.st_uid != geteuid() || status.st_nlink != 1 ||
        (status.st_gid == above.st_gid && (status.st_mode & (S_IRGRP | S_IWGRP)) == S_IRGRP))
      continue;
    grant(os::Descriptor(open(file.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)),
          above.st_gid, S_IRGRP);
  }
}

pid_t start_sharing(const fs::path& folder) {
  return os::fork_child({}, [&, supervisor = getpid()] { keep_sharing(folder, supervisor); });
}

}  // namespace cutriage::supervisor
