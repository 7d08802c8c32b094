#include "supervisor/tracing/kill_trap.h"

#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <system_error>

#include "lib/os/child_process.h"
#include "lib/os/clock.h"
#include "lib/os/sockets.h"

namespace cutriage::supervisor {

using namespace std::chrono_literals;

void KillTrap::follow(const std::vector<pid_t>& processes) {
  forget_ended_children();
  dismissed_.clear();
  for (Child& child : children_) {
    if (std::ranges::count(processes, child.process) != 0) continue;
    shutdown(child.orders.get(), SHUT_WR);
    child.is_following = false;
  }
  start_followers(processes);
}

void KillTrap::order(pid_t process, SamplerOrder what) {
  if (const Child* child = follower_of(process))
    send(child->orders.get(), &what, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void KillTrap::replace_dismissed_followers() {
  forget_ended_children();
  start_followers(std::exchange(dismissed_, {}));
}

void KillTrap::finish() {
  follow({});
  const auto deadline = os::Clock::now() + 20s;
  for (const Child& child : std::exchange(children_, {})) {
    os::receive_text(child.orders.get(), deadline - os::Clock::now());
    os::wait_or_kill(child.pid, deadline - os::Clock::now());
  }
}

KillTrap::Child* KillTrap::follower_of(pid_t process) {
  const auto found = std::ranges::find_if(children_, [&](const Child& child) {
    return child.is_following && child.process == process;
  });
  return found == children_.end() ? nullptr : &*found;
}

void KillTrap::start_followers(const std::vector<pid_t>& processes) {
  try {
    for (const pid_t process : processes) {
      if (follower_of(process) != nullptr) continue;
      auto ends = os::socket_pair();
      const int theirs = ends.second.get();
      const pid_t pid = os::fork_child({theirs}, [&] { follower_(job_folder_, process, theirs); });
      children_.push_back({process, pid, std::move(ends.first)});
    }
  } catch (const std::system_error&) {
    return;  // out of processes, descriptors or memory
  }
}

// Apart from the byte that reports a dismissal, a follower's socket is readable only once closed.
void KillTrap::forget_ended_children() {
  for (Child& child : children_) {
    char byte = 0;
    if (recv(child.orders.get(), &byte, 1, MSG_DONTWAIT) == 1 &&
        std::exchange(child.is_following, false))
      dismissed_.push_back(child.process);
  }
  std::erase_if(children_, [](const Child& child) {
    return os::is_readable_within(child.orders.get(), 0s) &&
           waitpid(child.pid, nullptr, WNOHANG) != 0;
  });
}

}  // namespace cutriage::supervisor
