#include "supervisor/launch/foreign_threads.h"

#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "lib/os/tasks.h"

namespace cutriage::supervisor {
namespace {

constexpr int messenger = SIGURG;  // which does nothing unless it is handled

std::atomic<int> muted = 0;

void block_all_on_return(int /*signal*/, siginfo_t* /*details*/, void* context) {
  sigset_t& mask = static_cast<ucontext_t*>(context)->uc_sigmask;
  // Linux stores a shorter set here than glibc's sigset_t, so sigfillset would write past it.
  for (int signal = 1; signal < NSIG; ++signal) sigaddset(&mask, signal);
  ++muted;
}

}  // namespace

bool mute_foreign_threads() {
  struct sigaction muting{};
  muting.sa_sigaction = block_all_on_return;
  muting.sa_flags = SA_SIGINFO | SA_RESTART;
  struct sigaction previous{};
  sigaction(messenger, &muting, &previous);
  muted = 0;
  int others = 0;
  for (const pid_t tid : os::threads_of(getpid())) {
    if (tid != getpid() && syscall(SYS_tgkill, getpid(), tid, messenger) == 0) ++others;
  }
  // A thread that already blocks signals never answers.
  for (int waits = 0; waits < 200 && muted < others; ++waits) usleep(1000);
  sigaction(messenger, &previous, nullptr);
  return others != 0;
}

}  // namespace cutriage::supervisor
