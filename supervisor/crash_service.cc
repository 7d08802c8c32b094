#include "supervisor/crash_service.h"

#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <random>

#include "recording/run_folder.h"
#include "recording/supervision.h"
#include "supervisor/name_stacks.h"
#include "supervisor/snapshot.h"

namespace cutriage::supervisor {
namespace {

namespace fs = std::filesystem;

// Beyond this, a crash has only the stack that the process unwinds by itself.
constexpr std::size_t most_at_once = 16;

void receive(int connection, void* buffer, std::size_t size) {
  const timeval patience{.tv_sec = 3};
  setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
  if (recv(connection, buffer, size, MSG_WAITALL) != static_cast<ssize_t>(size)) {
    throw std::runtime_error("the crash notice is cut short");
  }
}

fs::path receive_process_file(int connection, pid_t pid, const fs::path& job_folder) {
  recording::CrashNotice notice{};
  receive(connection, &notice, sizeof(notice));
  recording::require_known_format(notice.version, "the crash notice");
  const std::string name(notice.file_name.begin(), std::ranges::find(notice.file_name, '\0'));
  if (!name.empty()) return job_folder / fs::path(name).filename();

  std::string content(sizeof(recording::layout::ProcessFile), '\0');
  receive(connection, content.data(), content.size());
  const fs::path file = job_folder / fmt::format("{}-sent{}", pid, recording::process_suffix);
  recording::replace_file(file, content);
  return file;
}

void serve(int connection, pid_t pid, const fs::path& job_folder) {
  const fs::path file = receive_process_file(connection, pid, job_folder);
  recording::Process process;
  const Snapshot snapshot = snapshot_of_crash(pid, file, process);
  send(connection, "", 1, MSG_NOSIGNAL);
  recording::write_stacks(recording::stacks_path(file), name_stacks(process, &snapshot));
}

// An abstract socket has no permissions, so anybody on the machine can connect.
bool is_descendant(pid_t pid) {
  try {
    while (pid > 1 && pid != getpid()) {
      const std::string status = recording::read_file(fmt::format("/proc/{}/stat", pid));
      pid = std::stoi(status.substr(status.rfind(')') + std::string_view(") S ").size()));
    }
  } catch (const std::exception&) {
    return false;
  }
  return pid == getpid();
}

}  // namespace

CrashService::CrashService(fs::path job_folder)
    : job_folder_(std::move(job_folder)),
      socket_name_(fmt::format("cutriage-{}-{:08x}", getpid(), std::random_device()())),
      listener_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  if (!bind_abstract(descriptor(), socket_name_) || listen(descriptor(), SOMAXCONN) != 0) {
    recording::throw_errno("listen for crashes");
  }
}

void CrashService::accept_crash() {
  const Descriptor connection(accept4(descriptor(), nullptr, nullptr, SOCK_CLOEXEC));
  ucred peer{};
  socklen_t size = sizeof(peer);
  if (!connection || servers_.size() >= most_at_once ||
      getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
      !is_descendant(peer.pid)) {
    return;
  }
  try {
    servers_.insert(
        fork_child({connection.get()}, [&] { serve(connection.get(), peer.pid, job_folder_); }));
  } catch (const std::system_error&) {
    return;  // out of processes or memory; closing the connection lets the crash take its course
  }
}

void CrashService::finish(Clock::duration limit) {
  listener_.reset();
  const auto deadline = Clock::now() + limit;
  for (const pid_t server : std::exchange(servers_, {}))
    wait_or_kill(server, deadline - Clock::now());
}

}  // namespace cutriage::supervisor
