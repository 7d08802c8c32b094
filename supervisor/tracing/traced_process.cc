#include "supervisor/tracing/traced_process.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <ctime>
#include <utility>

#include "lib/os/clock.h"
#include "lib/os/tasks.h"
#include "supervisor/tracing/resident.h"

namespace cutriage::supervisor::tracing {
namespace {

constexpr std::size_t expected_threads = 4096;
constexpr int most_rounds = 8;  // of listing threads, since more may start meanwhile

int event_of(int status) { return status >> 16; }

// Not os::Clock, whose code is in the C++ runtime, which is not locked in memory.
std::chrono::nanoseconds now() { return std::chrono::nanoseconds(os::now()); }

void answer(pid_t tid, int status) {
  const bool is_job_control = event_of(status) == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP;
  const std::uintptr_t signal = event_of(status) == 0 ? WSTOPSIG(status) : 0;
  ptrace(is_job_control ? PTRACE_LISTEN : PTRACE_CONT, tid, nullptr, signal);
}

bool exits_by_sigkill(pid_t tid) {
  unsigned long status = 0;
  return ptrace(PTRACE_GETEVENTMSG, tid, nullptr, &status) == 0 && status == SIGKILL;
}

}  // namespace

int TracedProcess::attach() {
  constexpr std::uintptr_t options = PTRACE_O_TRACEEXIT | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC;
  threads_.reserve(expected_threads);
  int refusal = ESRCH;
  for (int round = 0; round < most_rounds; ++round) {
    const std::size_t before = threads_.size();
    for (const pid_t tid : os::threads_of(pid_)) {
      if (std::ranges::find(threads_, tid, &Thread::tid) != threads_.end()) continue;
      if (ptrace(PTRACE_SEIZE, tid, nullptr, options) == 0) {
        threads_.push_back({tid, 0});
      } else if (const int error = errno; !os::status_of(pid_, tid).has_ended) {
        refusal = error;
      }
    }
    if (threads_.size() == before) break;
  }
  if (threads_.empty()) return refusal;
  held_.reserve(threads_.capacity());
  now();  // maps the vDSO's pages
  state_ = State::running;
  return 0;
}

TracedProcess::State TracedProcess::answer_stops() {
  // A storm of signals must not keep the caller from its other work.
  for (int count = 0; count < 1024; ++count) {
    int status = 0;
    const pid_t tid = waitpid(-1, &status, WNOHANG | __WALL);
    if (tid <= 0 && threads_.empty() && state_ == State::running) state_ = State::ended;
    if (tid <= 0) return state_;
    handle(tid, status);
  }
  kill(getpid(), SIGCHLD);
  return state_;
}

void TracedProcess::handle(pid_t tid, int status) {
  auto thread = std::ranges::find(threads_, tid, &Thread::tid);
  const int event = event_of(status);
  if (!WIFSTOPPED(status) || (event == PTRACE_EVENT_EXIT && !exits_by_sigkill(tid))) {
    if (WIFSTOPPED(status)) answer(tid, status);
    if (thread != threads_.end()) threads_.erase(thread);
    return;
  }
  if (event == PTRACE_EVENT_EXEC && tid == pid_) {
    ptrace(PTRACE_DETACH, tid, nullptr, nullptr);
    threads_.clear();
    state_ = State::untraced;
    return;
  }
  if (thread == threads_.end()) {
    // Not all that clone() makes is a thread.
    if (syscall(SYS_tgkill, pid_, tid, 0) != 0 && errno == ESRCH) {
      ptrace(PTRACE_DETACH, tid, nullptr, std::uintptr_t(event == 0 ? WSTOPSIG(status) : 0));
      return;
    }
    thread = threads_.insert(thread, {tid, 0});
  }
  if (event == PTRACE_EVENT_EXIT) state_ = State::killed;
  thread->stop = is_holding_ || event == PTRACE_EVENT_EXIT ? status : 0;
  if (thread->stop == 0) answer(tid, status);
}

std::span<const pid_t> TracedProcess::hold(os::Clock::duration limit) {
  if (state_ == State::running) {
    is_holding_ = true;
    for (const Thread& thread : threads_) ptrace(PTRACE_INTERRUPT, thread.tid, nullptr, nullptr);
  }
  // SIGKILL takes a thread out of any other stop.
  const auto is_held = [&](const Thread& thread) {
    return state_ == State::killed ? event_of(thread.stop) == PTRACE_EVENT_EXIT : thread.stop != 0;
  };
  const auto deadline = now() + limit;
  while (answer_stops(), !std::ranges::all_of(threads_, is_held) && now() < deadline) {
    const timespec pause{.tv_nsec = 200'000};
    nanosleep(&pause, nullptr);
  }
  held_.clear();
  for (const Thread& thread : threads_) {
    if (is_held(thread)) held_.push_back(thread.tid);
  }
  return held_;
}

void TracedProcess::resume() {
  is_holding_ = false;
  for (Thread& thread : threads_) {
    if (thread.stop != 0) answer(thread.tid, std::exchange(thread.stop, 0));
  }
}

void TracedProcess::keep_resident() {
  tracing::keep_resident(std::as_writable_bytes(std::span(threads_.data(), threads_.capacity())));
  tracing::keep_resident(std::as_writable_bytes(std::span(held_.data(), held_.capacity())));
}

}  // namespace cutriage::supervisor::tracing
