#include "supervisor/child_process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <thread>

#include "supervisor/job_limits.h"

namespace cutriage::supervisor {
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

pid_t fork_child(const std::vector<int>& descriptors, const std::function<void()>& body) {
  const pid_t child = fork();
  if (child < 0) recording::throw_errno("start a process");
  if (child > 0) return child;
  try {
    raise_memory_limits();
    close_descriptors_except(descriptors);
    body();
  } catch (const std::exception& error) {
    say(error.what());
    _exit(1);
  }
  _exit(0);
}

void close_descriptors_except(const std::vector<int>& kept) {
  std::vector<int> open_now;
  std::error_code no_proc;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", no_proc)) {
    open_now.push_back(std::stoi(entry.path().filename()));
  }
  const auto is_kept = [&](int fd) { return std::ranges::find(kept, fd) != kept.end(); };
  for (const int fd : open_now) {
    if (fd > STDERR_FILENO && !is_kept(fd)) close(fd);
  }
  const Descriptor null(open("/dev/null", O_RDWR | O_CLOEXEC));
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (!is_kept(fd)) dup2(null.get(), fd);
  }
}

std::optional<int> wait_for(pid_t child, Clock::duration limit) {
  const auto deadline = Clock::now() + limit;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (Clock::now() > deadline) return std::nullopt;
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
  return status;
}

std::optional<int> wait_or_kill(pid_t child, Clock::duration limit) {
  const std::optional<int> status = wait_for(child, limit);
  if (!status) kill(child, SIGKILL);
  return status;
}

std::pair<Descriptor, Descriptor> socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    recording::throw_errno("create a socket");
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
    recording::throw_errno("listen for the job's processes");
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

void end_me_after(std::chrono::seconds limit) {
  signal(SIGALRM, SIG_IGN);  // discards one that is pending
  signal(SIGALRM, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, SIGALRM);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  alarm(static_cast<unsigned>(limit.count()));
}

std::uint64_t wall_clock_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

bool is_readable_within(int fd, Clock::duration limit) {
  pollfd request{fd, POLLIN, 0};
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(limit).count();
  return poll(&request, 1, static_cast<int>(std::max<long>(milliseconds, 0))) > 0;
}

void say(std::string_view message) {
  recording::write_all(STDERR_FILENO, fmt::format("cutriage: {}\n", message));
}

}  // namespace cutriage::supervisor
