#include "supervisor/tracing/snapshot_store.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "lib/os/files.h"
#include "lib/os/proc.h"
#include "lib/os/tasks.h"
#include "lib/os/units.h"
#include "lib/recording/store/snapshot_file.h"
#include "lib/recording/writer/environment.h"
#include "lib/secrets/secrets.h"
#include "lib/symbols/module_files.h"
#include "supervisor/crash/name_stacks.h"
#include "supervisor/spool/job_folder.h"

namespace cutriage::supervisor::tracing {
namespace {

bool shares_our_mounts(pid_t pid) {
  struct stat ours{};
  struct stat theirs{};
  return stat("/proc/self/ns/mnt", &ours) == 0 &&
         stat(os::proc_path(pid, "ns/mnt").c_str(), &theirs) == 0 && ours.st_dev == theirs.st_dev &&
         ours.st_ino == theirs.st_ino;
}

// The address that the file gives to its own first byte.
std::uint64_t linked_address(int fd) {
  Elf64_Ehdr header{};
  if (pread(fd, &header, sizeof(header), 0) != sizeof(header)) return 0;
  for (std::size_t i = 0; i < header.e_phnum; ++i) {
    Elf64_Phdr segment{};
    const auto offset = static_cast<off_t>(header.e_phoff + (i * sizeof(segment)));
    if (pread(fd, &segment, sizeof(segment), offset) != sizeof(segment)) break;
    if (segment.p_type == PT_LOAD) return segment.p_vaddr - segment.p_offset;
  }
  return 0;
}

// A file that may have been replaced since it was mapped gets no build id, and so no names.
recording::Module module_of(const MappedFile& mapped, bool shares_root) {
  recording::Module module{.path = mapped.path == "[vdso]" ? "linux-vdso.so.1" : mapped.path,
                           .start = mapped.start,
                           .end = mapped.end,
                           .bias = mapped.start};
  constexpr std::string_view replaced = " (deleted)";
  if (module.path.ends_with(replaced)) {
    module.path.resize(module.path.size() - replaced.size());
    return module;
  }
  struct stat status{};
  if (!module.path.starts_with('/') || stat(module.path.c_str(), &status) != 0) return module;
  // An overlay file system may show another inode in each place.
  if (!S_ISREG(status.st_mode) || (status.st_ino != mapped.inode && !shares_root)) return module;
  const os::Descriptor file(open(module.path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return module;
  module.bias -= linked_address(file.get());
  module.build_id = symbols::build_id_of(file.get());
  module.modified_ns = (status.st_mtim.tv_sec * os::second) + status.st_mtim.tv_nsec;
  return module;
}

}  // namespace

SnapshotStore::SnapshotStore(std::filesystem::path job_folder, pid_t pid)
    : job_folder_(std::move(job_folder)),
      pid_(pid),
      identity_{.pid = os::status_of(pid, pid).inner_tid,
                .host = host_name(),
                .architecture = stacks::architecture.name,
                .command = secrets::masked_words(os::words_of(pid, "cmdline"))},
      shares_root_(shares_our_mounts(pid)) {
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
  for (const MappedFile& file : snapshot.files)
    process.modules.push_back(module_of(file, shares_root_));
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
  // Where Linux took the memory first, or ptrace was refused, an earlier snapshot says more.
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
