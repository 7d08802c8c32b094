#include "supervisor/hang/thread_wait.h"

#include <fmt/format.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <span>
#include <sstream>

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
constexpr auto selects = std::to_array<std::uint64_t>({
    SYS_pselect6,
#ifdef SYS_select
    SYS_select,
#endif
#ifdef SYS__newselect
    SYS__newselect,
#endif
});
constexpr auto polls = std::to_array<std::uint64_t>({
    SYS_ppoll,
#ifdef SYS_poll
    SYS_poll,
#endif
});
constexpr auto transfers = std::to_array<std::uint64_t>({
#ifdef SYS_recvfrom
    SYS_recvfrom,
    SYS_recvmsg,
    SYS_sendto,
    SYS_sendmsg,
#endif
#ifdef SYS_recv
    SYS_recv,
    SYS_send,
#endif
#ifdef SYS_socketcall
    SYS_socketcall,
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

Wait wait_in_call(pid_t pid, pid_t tid, std::uint64_t number,
                  const std::array<std::uint64_t, 4>& arguments) {
  const auto is_among = [&](std::span<const std::uint64_t> calls) {
    return std::ranges::count(calls, number) != 0;
  };
  if (is_among(stores) || (is_among(writes) && writes_to_file(pid, tid, arguments[0])))
    return Wait::storage;
  if (number == SYS_nanosleep || number == SYS_clock_nanosleep) return Wait::sleep;
  if (number == SYS_futex) return arguments[3] != 0 ? Wait::timed_lock : Wait::lock;
  if (number == SYS_wait4 || number == SYS_waitid) return Wait::child;
  // With no descriptors, these only sleep. Python's time.sleep did so until 3.11.
  if (is_among(selects)) return arguments[0] == 0 ? Wait::sleep : Wait::poll;
  if (is_among(polls)) return arguments[1] == 0 ? Wait::sleep : Wait::poll;
  return is_among(transfers) ? Wait::socket : Wait::other;
}

}  // namespace

Wait wait_of(pid_t pid, pid_t tid, char state) {
  if (state == 'R') return Wait::none;
  if (state != 'S' && state != 'D') return Wait::other;
  if (os::is_in_epoll(pid, tid)) return Wait::event_loop;
  // "1 0x3 0x7f…", and only for those who may trace the thread.
  const std::string call = os::read_task_file(pid, tid, "syscall");
  if (call.empty()) return state == 'D' ? Wait::storage : Wait::unknown;
  // In no call, but in a page fault, as when it fills a mapped file.
  if (call.starts_with("-1")) return state == 'D' ? Wait::storage : Wait::other;
  std::uint64_t number = 0;
  std::array<std::uint64_t, 4> arguments{};
  std::istringstream words(call);
  words >> number >> std::hex;
  for (std::uint64_t& argument : arguments) words >> argument;
  if (!words) return Wait::none;  // "running"
  return wait_in_call(pid, tid, number, arguments);
}

}  // namespace cutriage::supervisor::hang
