#include "lib/os/sockets.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "lib/os/clock.h"
#include "lib/os/files.h"

namespace cutriage::os {
namespace {

bool use_abstract_name(int (*call)(int, const sockaddr*, socklen_t), int socket,
                       std::string_view name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t length = name.copy(&address.sun_path[1], sizeof(address.sun_path) - 1);
  const socklen_t size = offsetof(sockaddr_un, sun_path) + 1 + length;
  return socket >= 0 && call(socket, reinterpret_cast<const sockaddr*>(&address), size) == 0;
}

Connection with_peer(Descriptor socket) {
  ucred peer{};
  socklen_t size = sizeof(peer);
  if (!socket || getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return {};
  return {std::move(socket), peer.pid, peer.uid};
}

}  // namespace

std::pair<Descriptor, Descriptor> socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw_errno("create a socket");
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

bool bind_abstract(int socket, std::string_view name) {
  return use_abstract_name(bind, socket, name);
}

Descriptor listen_for_nudges(std::string_view name) {
  Descriptor nudges(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!bind_abstract(nudges.get(), name)) nudges.reset();
  return nudges;
}

Descriptor listen_on(std::string_view name) {
  Descriptor listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!bind_abstract(listener.get(), name) || listen(listener.get(), SOMAXCONN) != 0) {
    throw_errno("listen for the job's processes");
  }
  return listener;
}

bool Connection::is_anonymous() const { return pid == getpid(); }

Connection accept_from(const Descriptor& listener) {
  return with_peer(Descriptor(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC)));
}

Connection connect_to(std::string_view name) {
  Descriptor own(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  return use_abstract_name(connect, own.get(), name) ? with_peer(std::move(own)) : Connection();
}

bool receive_all(int socket, void* buffer, std::size_t size) {
  const timeval patience{.tv_sec = 3};
  setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
  return recv(socket, buffer, size, MSG_WAITALL) == static_cast<ssize_t>(size);
}

std::string receive_text(int socket, Clock::duration limit) {
  const auto deadline = Clock::now() + limit;
  std::string text;
  std::array<char, 16384> block{};
  while (is_readable_within(socket, deadline - Clock::now())) {
    const ssize_t size = read(socket, block.data(), block.size());
    if (size <= 0) break;
    text.append(block.data(), size);
  }
  return text;
}

bool is_readable_within(int fd, Clock::duration limit) {
  pollfd request{fd, POLLIN, 0};
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(limit).count();
  return poll(&request, 1, static_cast<int>(std::max<long>(milliseconds, 0))) > 0;
}

}  // namespace cutriage::os
