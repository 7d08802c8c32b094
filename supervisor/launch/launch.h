// Starts the job in the state that the supervisor itself was started in.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

namespace cutriage::supervisor {

class CannotExecute : public std::runtime_error {
 public:
  CannotExecute(const std::string& program, int error);
  // As env(1) uses: 127 if there is no such command, else 126.
  [[nodiscard]] int exit_code() const { return exit_code_; }

 private:
  int exit_code_;
};

// PID 1 gets only signals that it handles. This adds handlers, which InheritedSignals removes.
void let_signals_end_pid_1();

// Unblocks or blocks SIGINT, SIGTERM and SIGQUIT.
void let_signals_end_us(bool may_end);

// Blocks every signal for the supervisor and its helpers, and remembers the inherited state.
class InheritedSignals {
 public:
  InheritedSignals();
  void restore() const;

 private:
  sigset_t mask_{};
  struct sigaction on_child_{};
};

// `prepare` runs in the child, before exec. The child inherits a pending SIGHUP, SIGINT, SIGQUIT or
// SIGTERM, and is killed if this process is. Throws CannotExecute, or system_error if fork fails.
pid_t launch(const std::vector<std::string>& command, const std::function<void()>& prepare);

// Replaces this process. Throws CannotExecute.
[[noreturn]] void become(const std::vector<std::string>& command);

// Ends this process with the job's exit code, or by its signal.
[[noreturn]] void end_like(int exit_code, int signal);

}  // namespace cutriage::supervisor
