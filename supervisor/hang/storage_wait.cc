#include "supervisor/hang/storage_wait.h"

#include <fmt/format.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "lib/os/proc.h"
#include "lib/os/tasks.h"
#include "lib/text/strings.h"

namespace cutriage::supervisor::hang {
namespace {

// ext4 flushes a file before it replaces another, and removing an old checkpoint takes time too.
// Which of the older and the newest calls there are depends on the architecture and the headers.
constexpr auto stores = std::to_array<std::uint64_t>({
    SYS_fsync,
    SYS_fdatasync,
    SYS_sync,
    SYS_syncfs,
    SYS_msync,
    SYS_fallocate,
    SYS_truncate,
    SYS_ftruncate,
    SYS_renameat,
    SYS_unlinkat,
    SYS_io_getevents,
#ifdef SYS_rename
    SYS_rename,
    SYS_unlink,
#endif
#ifdef SYS_copy_file_range
    SYS_renameat2,
    SYS_copy_file_range,
#endif
#ifdef SYS_sync_file_range2
    SYS_sync_file_range2,
#else
    SYS_sync_file_range,
#endif
    SYS_close,  // a network file system flushes then
});
constexpr auto writes = std::to_array<std::uint64_t>({
    SYS_write,
    SYS_writev,
    SYS_pwrite64,
    SYS_pwritev,
    SYS_sendfile,
#ifdef SYS_pwritev2
    SYS_pwritev2,
#endif
});

// Judged by the file's name, since a stat on a stalled file server would stall us too.
bool writes_to_file(pid_t pid, pid_t tid, std::uint64_t fd) {
  std::error_code gone;
  const std::string target =
      std::filesystem::read_symlink(os::proc_path(pid, fmt::format("fd/{}", fd)), gone);
  return target.starts_with('/') && !target.starts_with("/dev/") &&
         !contains(os::read_task_file(pid, tid, "wchan"), "pipe");
}

}  // namespace

bool waits_for_storage(pid_t pid, pid_t tid, char state) {
  if (state != 'S' && state != 'D') return false;
  // "1 0x3 0x7f…", and only for those who may trace the thread.
  const std::string call = os::read_task_file(pid, tid, "syscall");
  if (call.empty()) return state == 'D';
  // In no call, but in a page fault, as when it fills a mapped file.
  if (call.starts_with("-1")) return state == 'D';
  const auto number = leading_number(call);
  const std::size_t argument = call.find("0x");
  if (!number || argument == std::string::npos) return false;
  if (std::ranges::count(stores, *number) != 0) return true;
  const auto fd = leading_number(std::string_view(call).substr(argument + 2), 16);
  return std::ranges::count(writes, *number) != 0 && fd && writes_to_file(pid, tid, *fd);
}

}  // namespace cutriage::supervisor::hang
