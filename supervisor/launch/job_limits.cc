#include "supervisor/launch/job_limits.h"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "lib/os/proc.h"
#include "lib/os/tasks.h"
#include "lib/os/units.h"
#include "lib/text/strings.h"

namespace cutriage::supervisor {
namespace {

// The supervisor has up to six helpers for a healthy job, and more for a failing job.
constexpr rlim_t least_free_processes = 64;
// The injector takes 12 MiB of each process's address space.
constexpr rlim_t least_memory = 128 * os::mib;

rlim_t limit_of(decltype(RLIMIT_AS) resource) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

rlim_t threads_of_user() {
  rlim_t count = 0;
  for (const pid_t pid : os::all_processes()) {
    const std::string status = os::read_text(os::proc_path(pid, "status"));
    if (os::amount_of(status, "Uid") == getuid())
      count += os::amount_of(status, "Threads").value_or(1);
  }
  return count;
}

// The fourth field of the file is "running/all".
rlim_t threads_of_machine() {
  const std::string load = os::read_text("/proc/loadavg");
  return leading_number(std::string_view(load).substr(load.find('/') + 1)).value_or(0);
}

}  // namespace

std::optional<std::string> lack_of_processes() {
  const rlim_t limit = limit_of(RLIMIT_NPROC);
  if (limit == RLIM_INFINITY || getuid() == 0 ||
      limit >= threads_of_machine() + least_free_processes ||
      limit >= threads_of_user() + least_free_processes)
    return std::nullopt;
  return fmt::format("ulimit -u {} leaves too few processes for cutriage", limit);
}

std::optional<std::string> lack_of_room_for_injector() {
  for (const auto& [resource, letter] : {std::pair(RLIMIT_AS, 'v'), std::pair(RLIMIT_DATA, 'd')}) {
    if (const rlim_t limit = limit_of(resource); limit < least_memory)
      return fmt::format("ulimit -{} {} leaves too little memory for cutriage", letter,
                         limit / os::kib);
  }
  return std::nullopt;
}

bool is_memory_limited() {
  return std::min(limit_of(RLIMIT_AS), limit_of(RLIMIT_DATA)) != RLIM_INFINITY;
}

}  // namespace cutriage::supervisor
