#include "supervisor/foreign_threads.h"

#include <dirent.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <memory>

namespace cutriage::supervisor {
namespace {

constexpr int messenger = SIGURG;  // which does nothing unless it is handled

std::atomic<int> muted = 0;

void block_all_on_return(int /*signal*/, siginfo_t* /*details*/, void* context) {
  sigset_t& mask = static_cast<ucontext_t*>(context)->uc_sigmask;
  // Only the kernel's part of the set is there, so sigfillset would write past it.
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
  const std::unique_ptr<DIR, int (*)(DIR*)> threads(opendir("/proc/self/task"), closedir);
  while (const dirent* entry = threads ? readdir(threads.get()) : nullptr) {
    const long tid = std::strtol(entry->d_name, nullptr, 10);
    if (tid > 0 && tid != getpid() && syscall(SYS_tgkill, getpid(), tid, messenger) == 0) ++others;
  }
  // One that blocks signals already never answers.
  for (int waits = 0; waits < 200 && muted < others; ++waits) usleep(1000);
  sigaction(messenger, &previous, nullptr);
  return others != 0;
}

}  // namespace cutriage::supervisor
