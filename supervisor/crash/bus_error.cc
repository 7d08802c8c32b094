#include "supervisor/crash/bus_error.h"

#include <fcntl.h>

#include <csignal>

#include "lib/os/files.h"
#include "lib/os/proc.h"
#include "lib/os/regions.h"
#include "lib/os/tasks.h"

namespace cutriage::supervisor {

std::string bus_error_file(pid_t pid, const recording::Process& process) {
  if (process.crashes.empty()) return "";
  const recording::Crash& crash = process.crashes.front();
  if (crash.signal != SIGBUS || crash.code != BUS_ADRERR) return "";
  const os::Descriptor maps(
      open(os::proc_path(os::live_thread_of(pid), "maps").c_str(), O_RDONLY | O_CLOEXEC));
  os::Regions regions(maps.get());
  while (const auto region = regions.next()) {
    if (region->start <= crash.address && crash.address < region->end)
      return std::string(region->path);
  }
  return "";
}

}  // namespace cutriage::supervisor
