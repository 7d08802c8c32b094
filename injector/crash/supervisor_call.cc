#include "injector/crash/supervisor_call.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstddef>

#include "injector/process_file.h"
#include "injector/settings.h"
#include "injector/system_calls.h"
#include "lib/recording/format/supervision.h"
#include "lib/recording/writer/process_writer.h"

namespace cutriage::injector::crash {
namespace {

constexpr time_t patience_seconds = 5;
constexpr time_t patience_at_stop_seconds = 2;

bool connect_to_supervisor(const File& connection, std::string_view suffix = "") {
  const timeval patience{.tv_sec = patience_seconds};
  setsockopt(connection.fd(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
  sockaddr_un address{.sun_family = AF_UNIX};
  FixedText<sizeof(address.sun_path) - 1> text;
  const std::string_view name = (text << settings.socket.view() << suffix).view();
  std::ranges::copy(name, &address.sun_path[1]);
  const std::size_t size = offsetof(sockaddr_un, sun_path) + 1 + name.size();
  if (syscall(SYS_connect, connection.fd(), &address, size) != 0) return false;

  // Anyone can take over the name of a supervisor that has gone.
  ucred peer{};
  socklen_t peer_size = sizeof(peer);
  if (getsockopt(connection.fd(), SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) != 0) return false;
  if (peer.uid != geteuid() && peer.uid != 0) return false;
  if (peer.pid != getpid()) syscall(SYS_prctl, PR_SET_PTRACER, peer.pid, 0, 0, 0);
  return true;
}

bool send_all(const File& connection, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const long size =
        syscall(SYS_sendto, connection.fd(), bytes.data(), bytes.size(), MSG_NOSIGNAL, nullptr, 0);
    if (size < 0 && errno != EINTR) return false;
    if (size > 0) bytes = bytes.subspan(size);
  }
  return true;
}

// Linux counts `patience` down, so the limit holds when the snapshot interrupts ppoll.
bool await_answer(const File& connection, timespec patience) {
  pollfd answer{connection.fd(), POLLIN, 0};
  while (syscall(SYS_ppoll, &answer, 1, &patience, nullptr, 0) < 0 && errno == EINTR) {
  }
  char byte = 0;
  return syscall(SYS_recvfrom, connection.fd(), &byte, 1, MSG_DONTWAIT, nullptr, nullptr) == 1;
}

}  // namespace

void allow_supervisor_to_trace() {
  if (settings.crash && settings.tracer != 0)
    syscall(SYS_prctl, PR_SET_PTRACER, settings.tracer, 0, 0, 0);
}

bool call_supervisor(const recording::layout::ProcessFile& file) {
  const File connection(syscall(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!connection || !connect_to_supervisor(connection)) return false;

  std::string_view name = process_file_path().view();
  if (!process_file_is_on_disk()) name = {};
  name.remove_prefix(name.rfind('/') + 1);
  recording::CrashNotice notice{.version = recording::format_version, .pid = getpid()};
  recording::store_text(notice.file_name, name);
  if (!send_all(connection, std::as_bytes(std::span(&notice, 1)))) return false;
  if (name.empty() && !send_all(connection, bytes_of(file))) return false;
  return await_answer(connection, {.tv_sec = patience_seconds});
}

void tell_supervisor_of_stop(pid_t sender) {
  const File connection(
      syscall(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const recording::StopNotice notice{sender, getpid()};
  if (connection && connect_to_supervisor(connection, recording::stop_socket_suffix) &&
      send_all(connection, std::as_bytes(std::span(&notice, 1)))) {
    await_answer(connection, {.tv_sec = patience_at_stop_seconds});
  }
}

}  // namespace cutriage::injector::crash
