#include "supervisor/launch/launch.h"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <system_error>

#include "lib/os/files.h"
#include "lib/os/sockets.h"
#include "lib/text/strings.h"

namespace cutriage::supervisor {
namespace {

constexpr std::array requests_to_end{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

void exit_for(int signal) { _exit(128 + signal); }

void replace_handlers(sighandler_t old, sighandler_t wanted) {
  for (const int number : requests_to_end) {
    struct sigaction action{};
    if (sigaction(number, nullptr, &action) == 0 && action.sa_handler == old)
      signal(number, wanted);
  }
}

// Returns errno.
int execute(const std::vector<std::string>& command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  execvp(arguments.front(), arguments.data());
  return errno;
}

}  // namespace

CannotExecute::CannotExecute(const std::string& program, int error)
    : std::runtime_error(fmt::format("cannot run '{}': {}", program,
                                     error == ENOENT && !contains(program, "/")
                                         ? "command not found"
                                         : std::generic_category().message(error))),
      exit_code_(error == ENOENT ? 127 : 126) {}

void let_signals_end_pid_1() {
  if (getpid() == 1) replace_handlers(SIG_DFL, exit_for);
}

InheritedSignals::InheritedSignals() {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &mask_);
  if (getpid() == 1) replace_handlers(exit_for, SIG_DFL);
  // With SIGCHLD ignored, Linux would discard the job's exit status.
  const struct sigaction default_action{};
  sigaction(SIGCHLD, &default_action, &on_child_);
}

void let_signals_end_us(bool may_end) {
  sigset_t ending;
  sigemptyset(&ending);
  for (const int signal : {SIGINT, SIGTERM, SIGQUIT}) sigaddset(&ending, signal);
  sigprocmask(may_end ? SIG_UNBLOCK : SIG_BLOCK, &ending, nullptr);
}

void InheritedSignals::restore() const {
  sigaction(SIGCHLD, &on_child_, nullptr);
  sigprocmask(SIG_SETMASK, &mask_, nullptr);
}

pid_t launch(const std::vector<std::string>& command, const std::function<void()>& prepare) {
  auto [parent_end, child_end] = os::socket_pair();
  sigset_t pending;
  sigpending(&pending);
  const pid_t supervisor = getpid();
  const pid_t job = fork();
  if (job < 0) os::throw_errno("start a process");
  if (job == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != supervisor) raise(SIGKILL);
    for (const int signal : requests_to_end) {
      if (sigismember(&pending, signal) != 0) kill(getpid(), signal);
    }
    prepare();
    const int error = execute(command);
    _exit(write(child_end.get(), &error, sizeof(error)) > 0 ? 127 : 126);
  }
  child_end.reset();
  int error = 0;
  if (read(parent_end.get(), &error, sizeof(error)) <= 0) return job;
  waitpid(job, nullptr, 0);
  throw CannotExecute(command.front(), error);
}

void become(const std::vector<std::string>& command) {
  throw CannotExecute(command.front(), execute(command));
}

void end_like(int exit_code, int signal) {
  if (signal == 0) _exit(exit_code);
  // A core of ours would overwrite the job's. A piped core_pattern ignores the limit.
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  prctl(PR_SET_DUMPABLE, 0);
  // Bypasses libc, where the injector of an outer cutriage would take this for a crash of ours.
  const std::array<std::uint64_t, 4> default_action{};
  syscall(SYS_rt_sigaction, signal, default_action.data(), nullptr, sizeof(std::uint64_t));
  sigset_t others;
  sigfillset(&others);
  sigdelset(&others, signal);
  sigprocmask(SIG_SETMASK, &others, nullptr);
  kill(getpid(), signal);
  _exit(128 + signal);  // PID 1 cannot be killed from inside its namespace
}

}  // namespace cutriage::supervisor
