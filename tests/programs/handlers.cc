// The ways in which programs end after a fatal signal. Each handler says that it ran.

#include <unistd.h>

#include <csignal>
#include <string_view>
#include <vector>

#include "scenarios.h"

#ifdef WITH_GLOG
#include <glog/logging.h>
#endif

namespace {

void say_so() {
  constexpr std::string_view text = "own handler ran\n";
  if (write(STDERR_FILENO, text.data(), text.size()) < 0) _exit(98);
}

void install(void (*handler)(int), int flags = 0) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = flags;
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT})
    sigaction(signal, &action, nullptr);
}

void raise_again(int signal) {
  say_so();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void send_again(int signal) {
  say_so();
  std::signal(signal, SIG_DFL);
  kill(getpid(), signal);
}

void just_return(int /*signal*/) { say_so(); }

void exit_3(int /*signal*/) {
  say_so();
  _exit(3);
}

void abort_instead(int /*signal*/) {
  say_so();
  std::signal(SIGABRT, SIG_DFL);
  std::abort();
}

void install_on_small_stack() {
  static std::vector<char> memory(SIGSTKSZ + 4096);
  const stack_t stack{.ss_sp = memory.data(), .ss_size = memory.size()};
  sigaltstack(&stack, nullptr);
  install(raise_again, SA_ONSTACK);
}

}  // namespace

Scenarios handlers() {
  return {
      {"none", [] {}},
      {"raise", [] { install(raise_again); }},
      {"raise_at_once", [] { install(raise_again, SA_NODEFER); }},
      {"kill", [] { install(send_again); }},
      {"return", [] { install(just_return, SA_RESETHAND); }},
      {"exit", [] { install(exit_3); }},
      {"abort", [] { install(abort_instead); }},
      {"small_stack", install_on_small_stack},
#ifdef WITH_GLOG
      {"glog", [] { google::InstallFailureSignalHandler(); }},
#endif
  };
}
