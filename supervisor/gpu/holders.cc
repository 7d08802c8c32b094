#include "supervisor/gpu/holders.h"

#include <fmt/format.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <string>

#include "lib/os/proc.h"
#include "lib/os/tasks.h"
#include "lib/secrets/secrets.h"
#include "lib/text/strings.h"

namespace cutriage::supervisor {
namespace {

constexpr std::size_t longest_command = 200;
constexpr std::size_t longest_read_command = 8192;

// In a container some drivers give the host's pids, which here may be anybody's.
bool can_be_trusted(pid_t pid) {
  return os::is_in_host_pid_namespace() ||
         contains(os::read_text(os::proc_path(pid, "maps")), "/libcuda.so");
}

}  // namespace

void identify_holder(recording::GpuHolder& holder, pid_t supervisor) {
  struct stat folder{};
  if (stat(os::proc_path(holder.pid, "").c_str(), &folder) != 0 || !can_be_trusted(holder.pid))
    return;
  holder.identified = true;
  holder.same_user = folder.st_uid == geteuid();
  const passwd* user = getpwuid(folder.st_uid);
  holder.owner = user != nullptr ? user->pw_name : fmt::format("uid {}", folder.st_uid);
  // A secret that is cut short may no longer look like one.
  const std::string words = os::read_text(os::proc_path(holder.pid, "cmdline"));
  holder.command =
      secrets::masked(words.substr(0, longest_read_command)).substr(0, longest_command);
  std::ranges::replace(holder.command, '\0', ' ');
  holder.command.erase(holder.command.find_last_not_of(' ') + 1);
  holder.started_ns = os::start_time_ns(holder.pid);
  holder.in_job = os::descends_from(holder.pid, supervisor);
}

bool are_counters_restricted() {
  if (!contains(os::read_text("/proc/driver/nvidia/params"), "RmProfilingAdminOnly: 1"))
    return false;
  const std::string status = os::read_text("/proc/self/status");
  const auto capabilities = leading_number(os::value_of(status, "CapEff").value_or(""), 16);
  constexpr std::uint64_t sys_admin_or_perfmon = std::uint64_t{1} << 21U | std::uint64_t{1} << 38U;
  return capabilities && (*capabilities & sys_admin_or_perfmon) == 0;
}

}  // namespace cutriage::supervisor
