#include "supervisor/kill_trap.h"

#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <system_error>

#include "supervisor/tracing/tracer.h"

namespace cutriage::supervisor {
namespace {

using namespace std::chrono_literals;
using tracing::Order;

constexpr auto snapshot_interval = 10s;
constexpr int snapshot_burst = 6;
constexpr auto longest_finish = 20s;

void send_order(const Descriptor& orders, Order order) {
  send(orders.get(), &order, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

}  // namespace

void KillTrap::save_snapshot(pid_t process) {
  const Clock::time_point now = Clock::now();
  if (snapshots_paid_until_ > now + (snapshot_burst - 1) * snapshot_interval) return;
  snapshots_paid_until_ = std::max(snapshots_paid_until_, now) + snapshot_interval;
  forget_ended_tracers();
  if (const Tracer* tracer = armed_tracer_of(process)) {
    send_order(tracer->orders, Order::snapshot);
  } else {
    start_tracer(process, false);
  }
}

void KillTrap::arm(const std::vector<pid_t>& processes) {
  forget_ended_tracers();
  dismissed_.clear();
  for (Tracer& tracer : tracers_) {
    if (!tracer.is_armed || std::ranges::count(processes, tracer.process) != 0) continue;
    send_order(tracer.orders, Order::leave);
    tracer.is_armed = false;
  }
  for (const pid_t process : processes) {
    if (armed_tracer_of(process) == nullptr) start_tracer(process, true);
  }
}

void KillTrap::replace_dismissed_tracers() {
  forget_ended_tracers();
  for (const pid_t process : std::exchange(dismissed_, {})) {
    if (armed_tracer_of(process) == nullptr) start_tracer(process, true);
  }
}

void KillTrap::finish() {
  arm({});
  const auto deadline = Clock::now() + longest_finish;
  for (const Tracer& tracer : std::exchange(tracers_, {})) {
    receive_text(tracer.orders.get(), deadline - Clock::now());
    wait_or_kill(tracer.pid, deadline - Clock::now());
  }
}

KillTrap::Tracer* KillTrap::armed_tracer_of(pid_t process) {
  const auto found = std::ranges::find_if(
      tracers_, [&](const Tracer& tracer) { return tracer.is_armed && tracer.process == process; });
  return found == tracers_.end() ? nullptr : &*found;
}

void KillTrap::start_tracer(pid_t process, bool is_armed) {
  try {
    auto ends = socket_pair();
    if (!is_armed) {
      send_order(ends.first, Order::snapshot);
      send_order(ends.first, Order::leave);
    }
    const int theirs = ends.second.get();
    const pid_t pid =
        fork_child({theirs}, [&] { tracing::run_tracer(job_folder_, process, theirs); });
    tracers_.push_back({process, pid, std::move(ends.first), is_armed});
  } catch (const std::system_error&) {
    return;  // out of processes, descriptors or memory
  }
}

// But for the byte of one that is dismissed, its socket is readable only when it has been closed.
void KillTrap::forget_ended_tracers() {
  for (Tracer& tracer : tracers_) {
    char byte = 0;
    if (recv(tracer.orders.get(), &byte, 1, MSG_DONTWAIT) == 1 &&
        std::exchange(tracer.is_armed, false))
      dismissed_.push_back(tracer.process);
  }
  std::erase_if(tracers_, [](const Tracer& tracer) {
    return is_readable_within(tracer.orders.get(), 0s) &&
           waitpid(tracer.pid, nullptr, WNOHANG) != 0;
  });
}

}  // namespace cutriage::supervisor
