// Traces all threads of a process with ptrace, so that they stop on their way out.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <span>
#include <vector>

#include "lib/os/clock.h"

namespace cutriage::supervisor::tracing {

// The threads are released when this process exits. SIGCHLD must be blocked. After attach(),
// nothing here allocates, short of thousands of new threads.
class TracedProcess {
 public:
  enum class State : std::uint8_t { untraced, running, killed, ended };

  explicit TracedProcess(pid_t pid) : pid_(pid) {}

  // Returns errno if no thread could be traced, and else 0.
  int attach();

  // Passes on the signals that threads have stopped for. A process that has called exec is
  // untraced again. Threads that SIGKILL has reached are held.
  State answer_stops();

  // Returns the threads that stop in time. They stay stopped until resume().
  std::span<const pid_t> hold(os::Clock::duration limit);
  void resume();

  [[nodiscard]] State state() const { return state_; }
  [[nodiscard]] std::size_t thread_count() const { return threads_.size(); }
  void keep_resident();

 private:
  struct Thread {
    pid_t tid;
    int stop;  // the wait status that is still to be answered, or 0
  };

  void handle(pid_t tid, int status);

  pid_t pid_;
  State state_ = State::untraced;
  bool is_holding_ = false;
  std::vector<Thread> threads_;
  std::vector<pid_t> held_;
};

}  // namespace cutriage::supervisor::tracing
