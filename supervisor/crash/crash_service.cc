#include "supervisor/crash/crash_service.h"

#include <fmt/format.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstddef>

#include "lib/os/child_process.h"
#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/os/sockets.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/format/supervision.h"
#include "lib/recording/reader/process_reader.h"
#include "lib/recording/store/run_folder.h"
#include "supervisor/crash/bus_error.h"
#include "supervisor/crash/name_stacks.h"
#include "supervisor/crash/snapshot.h"
#include "supervisor/crash/store_stacks.h"
#include "supervisor/spool/job_folder.h"

namespace cutriage::supervisor {
namespace {

// Beyond this, a crash has only the stack that the process unwinds by itself.
constexpr std::size_t most_at_once = 16;

void receive(int connection, void* buffer, std::size_t size) {
  if (!os::receive_all(connection, buffer, size)) {
    throw std::runtime_error("the crash notice is cut short");
  }
}

fs::path receive_process_file(int connection, const recording::CrashNotice& notice, pid_t pid,
                              const fs::path& job_folder) {
  const std::string name(notice.file_name.begin(), std::ranges::find(notice.file_name, '\0'));
  if (!name.empty()) return job_folder / fs::path(name).filename();

  std::string content(sizeof(recording::layout::ProcessFile), '\0');
  receive(connection, content.data(), content.size());
  const fs::path file = job_folder / fmt::format("{}-sent{}", pid, recording::process_suffix);
  restore_job_folder(job_folder);
  os::replace_file(file, content);
  return file;
}

// `pid` is 0 if the socket does not tell the peer's pid.
void serve_crash(int connection, pid_t pid, const JobProcesses& job, const fs::path& job_folder) {
  recording::CrashNotice notice{};
  receive(connection, &notice, sizeof(notice));
  recording::require_known_format(notice.version, "the crash notice");
  if (pid == 0) pid = notice.pid;
  if (!job.includes(pid)) return;
  const fs::path file = receive_process_file(connection, notice, pid, job_folder);
  recording::Process process;
  const Snapshot snapshot = snapshot_of_crash(StoppedProcess(pid), file, process);
  std::string mapped = bus_error_file(pid, process);
  send(connection, "", 1, MSG_NOSIGNAL);
  recording::ProcessStacks stacks = name_stacks(process, &snapshot);
  stacks.bus_error_file = std::move(mapped);
  store_stacks_of(process, file, stacks);
}

}  // namespace

CrashService::CrashService(fs::path job_folder, const std::string& socket_name)
    : job_folder_(std::move(job_folder)), listener_(os::listen_on(socket_name)) {}

void CrashService::accept_crash(const JobProcesses& job) {
  const os::Connection peer = os::accept_from(listener_);
  const int connection = peer.socket.get();
  const pid_t pid = peer.is_anonymous() ? 0 : peer.pid;
  if (!peer.socket || servers_.size() >= most_at_once || (pid != 0 && !job.includes(pid))) {
    return;
  }
  try {
    servers_.insert(
        os::fork_child({connection}, [&] { serve_crash(connection, pid, job, job_folder_); }));
  } catch (const std::system_error&) {
    return;  // out of processes or memory; closing the connection lets the crash take its course
  }
}

void CrashService::finish(os::Clock::time_point deadline) {
  listener_.reset();
  for (const pid_t server : std::exchange(servers_, {}))
    os::wait_or_kill(server, deadline - os::Clock::now());
}

}  // namespace cutriage::supervisor
