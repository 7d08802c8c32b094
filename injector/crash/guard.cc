#include "injector/crash/guard.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <ctime>

#include "injector/heap/spare_arena.h"
#include "injector/system_calls.h"

namespace cutriage::injector::crash {
namespace {

constinit thread_local bool inside = false;
constinit sigjmp_buf way_out{};

// Sends a signal to this thread, unless the Deadline is destroyed in time.
class Deadline {
 public:
  Deadline(int signal, time_t seconds) {
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = signal;
    event._sigev_un._tid = thread_id();
    if (syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer_) != 0) return;
    const itimerspec when{.it_value = {.tv_sec = seconds}};
    syscall(SYS_timer_settime, timer_, 0, &when, nullptr);
  }
  Deadline(const Deadline&) = delete;
  Deadline& operator=(const Deadline&) = delete;
  ~Deadline() { syscall(SYS_timer_delete, timer_); }

 private:
  int timer_ = -1;
};

}  // namespace

bool run_guarded(void (*function)(void*), void* argument) {
  const SignalBlock block;
  const heap::SpareArenaScope spare_arena;
  const Deadline abandon(SIGSEGV, 1);
  // For code that hangs with signals blocked. A crashed job must not hold its GPUs for ever.
  const Deadline last_resort(SIGKILL, 30);
  if (sigsetjmp(way_out, 1) != 0) return false;

  sigset_t faults;
  sigemptyset(&faults);
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGABRT}) sigaddset(&faults, signal);
  inside = true;
  pthread_sigmask(SIG_UNBLOCK, &faults, nullptr);
  function(argument);
  pthread_sigmask(SIG_BLOCK, &faults, nullptr);
  inside = false;
  return true;
}

void leave_guard_if_inside() {
  if (!inside) return;
  inside = false;
  siglongjmp(way_out, 1);
}

}  // namespace cutriage::injector::crash
