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
  // As env has it: 127 if there is no such command, else 126.
  [[nodiscard]] int exit_code() const { return exit_code_; }

 private:
  int exit_code_;
};

// PID 1 gets no signal that it has no handler for. This lasts until InheritedSignals takes over.
void let_signals_end_pid_1();

// Blocks every signal for the supervisor and its helpers, and remembers how things were.
class InheritedSignals {
 public:
  InheritedSignals();
  void restore() const;

 private:
  sigset_t mask_{};
  struct sigaction on_child_{};
};

// `prepare` runs in the child, before exec. A request to end that is pending here is pending there
// too, and if this process is killed, so is the child. Throws CannotExecute, or std::system_error
// if there is no child.
pid_t launch(const std::vector<std::string>& command, const std::function<void()>& prepare);

// Replaces this process. Throws CannotExecute.
[[noreturn]] void become(const std::vector<std::string>& command);

// Ends this process with the job's exit code, or by its signal.
[[noreturn]] void end_like(int exit_code, int signal);

}  // namespace cutriage::supervisor
