#include "supervisor/tracing/snapshot_store.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "lib/os/tasks.h"
#include "lib/recording/store/snapshot_file.h"
#include "lib/recording/writer/environment.h"
#include "lib/secrets/secrets.h"
#include "supervisor/crash/name_stacks.h"
#include "supervisor/spool/job_folder.h"
#include "supervisor/tracing/mapped_modules.h"

namespace cutriage::supervisor::tracing {
namespace {

bool shares(pid_t pid, const char* link) {
  struct stat ours{};
  struct stat theirs{};
  return stat(fmt::format("/proc/self/{}", link).c_str(), &ours) == 0 &&
         stat(fmt::format("/proc/{}/{}", pid, link).c_str(), &theirs) == 0 &&
         ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

}  // namespace

SnapshotStore::SnapshotStore(std::filesystem::path job_folder, pid_t pid)
    : job_folder_(std::move(job_folder)),
      pid_(pid),
      identity_{.pid = os::status_of(pid, pid).inner_tid,
                .host = host_name(),
                .architecture = stacks::architecture.name,
                .command = secrets::masked_words(os::words_of(pid, "cmdline"))},
      shares_root_(shares(pid, "ns/mnt")) {
  for (const std::string& variable : os::words_of(pid, "environ")) {
    const std::size_t equals = variable.find('=');
    if (equals == std::string::npos || !recording::may_record(variable)) continue;
    identity_.environment[variable.substr(0, equals)] =
        secrets::masked(variable.substr(equals + 1));
  }
  for (const pid_t tid : os::threads_of(pid)) {
    earlier_page_faults_[os::status_of(pid, tid).inner_tid] = os::page_faults_of(pid, tid);
  }
}

recording::Process SnapshotStore::process_with_modules(const Snapshot& snapshot) const {
  recording::Process process = identity_;
  process.modules = mapped_modules(snapshot.files, shares_root_);
  return process;
}

void SnapshotStore::store(const Snapshot& snapshot, bool at_kill, std::uint64_t time_ns) const {
  recording::Process process = process_with_modules(snapshot);
  process.created_ns = time_ns;
  recording::LastSeen seen{.time_ns = time_ns,
                           .at_kill = at_kill,
                           .threads = unwind_snapshot(process, snapshot),
                           .problem = snapshot.problem};
  for (recording::SeenThread& thread : seen.threads) {
    const auto earlier = earlier_page_faults_.find(thread.tid);
    if (earlier == earlier_page_faults_.end()) continue;
    thread.page_faults -= std::min(earlier->second, thread.page_faults);
  }
  // Where the kernel took the memory first, or ptrace was refused, an earlier snapshot says more.
  const auto has_stack = [](const recording::SeenThread& thread) {
    return thread.stack.addresses.size() > 2 || !thread.stack.python.frames.empty();
  };
  if (std::ranges::none_of(seen.threads, has_stack) &&
      std::filesystem::exists(recording::snapshot_path(job_folder_, pid_, false))) {
    return;
  }
  process.last_seen = std::move(seen);
  recording::write_snapshot(recording::snapshot_path(job_folder_, pid_, at_kill), process);
}

}  // namespace cutriage::supervisor::tracing
