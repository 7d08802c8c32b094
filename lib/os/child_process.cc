#include "lib/os/child_process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/os/proc.h"

namespace cutriage::os {

pid_t fork_child(const std::vector<int>& descriptors, const std::function<void()>& body) {
  const pid_t child = fork();
  if (child < 0) throw_errno("start a process");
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
  const auto is_kept = [&](int fd) { return std::ranges::find(kept, fd) != kept.end(); };
  for (const int fd : numbers_in("/proc/self/fd")) {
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

void raise_memory_limits() {
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0) continue;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(resource, &limit);
  }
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

void say(std::string_view message) {
  write_all(STDERR_FILENO, fmt::format("cutriage: {}\n", message));
}

}  // namespace cutriage::os
