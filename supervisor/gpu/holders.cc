#include "supervisor/gpu/holders.h"

#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <string>

#include "lib/os/files.h"
#include "lib/os/tasks.h"
#include "lib/secrets/secrets.h"

namespace cutriage::supervisor {
namespace {

constexpr std::size_t longest_command = 200;
constexpr std::size_t longest_read_command = 8192;
// The kernel gives its first pid namespace this number.
constexpr ino_t first_pid_namespace = 0xeffffffc;

std::string read_if_there(const std::string& path, std::size_t limit = std::size_t{16} << 20U) {
  try {
    return os::read_file(path, limit);
  } catch (const std::runtime_error&) {
    return "";
  }
}

std::string folder_of(pid_t pid) { return "/proc/" + std::to_string(pid); }

// In a container some drivers give the host's pids, which here may be anybody's.
bool can_be_trusted(pid_t pid) {
  struct stat own{};
  if (stat("/proc/self/ns/pid", &own) == 0 && own.st_ino == first_pid_namespace) return true;
  return read_if_there(folder_of(pid) + "/maps").find("/libcuda.so") != std::string::npos;
}

}  // namespace

void identify_holder(recording::GpuHolder& holder, pid_t supervisor) {
  struct stat folder{};
  if (stat(folder_of(holder.pid).c_str(), &folder) != 0 || !can_be_trusted(holder.pid)) return;
  holder.identified = true;
  holder.same_user = folder.st_uid == geteuid();
  const passwd* user = getpwuid(folder.st_uid);
  holder.owner = user != nullptr ? user->pw_name : "uid " + std::to_string(folder.st_uid);
  // A secret that is cut short may no longer look like one.
  holder.command =
      secrets::masked(read_if_there(folder_of(holder.pid) + "/cmdline", longest_read_command))
          .substr(0, longest_command);
  std::ranges::replace(holder.command, '\0', ' ');
  holder.command.erase(holder.command.find_last_not_of(' ') + 1);
  holder.started_ns = os::start_time_ns(holder.pid);
  pid_t ancestor = holder.pid;
  for (int depth = 0; depth < 256 && ancestor > 0 && ancestor != supervisor; ++depth) {
    ancestor = os::status_of(ancestor, ancestor).parent;
  }
  holder.in_job = ancestor == supervisor;
}

bool are_counters_restricted() {
  if (read_if_there("/proc/driver/nvidia/params").find("RmProfilingAdminOnly: 1") ==
      std::string::npos) {
    return false;
  }
  const std::string status = read_if_there("/proc/self/status");
  const std::size_t field = status.find("CapEff:");
  constexpr std::uint64_t sys_admin_or_perfmon = std::uint64_t{1} << 21U | std::uint64_t{1} << 38U;
  return field != std::string::npos &&
         (std::stoull(status.substr(field + 7), nullptr, 16) & sys_admin_or_perfmon) == 0;
}

}  // namespace cutriage::supervisor
