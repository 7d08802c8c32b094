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

namespace cutriage::supervisor {

pid_t fork_child(const std::vector<int>& descriptors, const std::function<void()>& body) {
  const pid_t child = fork();
  if (child < 0) recording::throw_errno("start a process");
  if (child > 0) return child;
  try {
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
  sockaddr_un address{.sun_family = AF_UNIX};
  std::ranges::copy(name, &address.sun_path[1]);
  const socklen_t size = offsetof(sockaddr_un, sun_path) + 1 + name.size();
  return bind(socket, reinterpret_cast<const sockaddr*>(&address), size) == 0;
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
