#include "injector/crash/dispositions.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "injector/crash/handler.h"
#include "injector/crash/other_signals.h"
#include "injector/hook.h"
#include "injector/process_file.h"
#include "injector/settings.h"

namespace cutriage::injector::crash {
namespace {

CUTRIAGE_NEXT(sigaction);
CUTRIAGE_NEXT(signal);
CUTRIAGE_NEXT(sysv_signal);

constexpr std::array fatal_signals{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};

// Linux resets the handler as it delivers SIGTERM but keeps these flags, which shows that it came.
constexpr int stop_flags = static_cast<int>(SA_SIGINFO | SA_RESTART | SA_RESETHAND);

constinit bool taken = false;
constinit bool has_taken_stop = false;
constinit std::atomic<bool> program_has_alternate_stack = false;
constinit std::array<struct sigaction, SIGTERM + 1> program_actions{};
static_assert(std::ranges::max(fatal_signals) < SIGTERM);
constinit std::atomic<bool> locked = false;

// Blocks signals first, so that a handler cannot wait for its own thread. A child that does not own
// program_actions only reads it, and may have been forked with the lock held.
class Lock {
 public:
  Lock() {
    while (owner_ && locked.exchange(true, std::memory_order_acquire)) sched_yield();
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() {
    if (owner_) locked.store(false, std::memory_order_release);
  }

  [[nodiscard]] bool may_write() const { return owner_; }

 private:
  SignalBlock block_;
  bool owner_ = owns_process_state();
};

bool is_watched(int signal) {
  if (signal == SIGTERM) return has_taken_stop;
  return taken && std::ranges::find(fatal_signals, signal) != fatal_signals.end();
}

bool is_ours(sighandler_t handler) {
  return reinterpret_cast<void*>(handler) == reinterpret_cast<void*>(&on_fatal_signal) ||
         reinterpret_cast<void*>(handler) == reinterpret_cast<void*>(&on_stop_request);
}

// Saves the installed action as the program's, and installs our handler with the same mask.
void take_over(int signal) {
  const ErrnoKeeper errno_keeper;
  struct sigaction action{};
  if (next_sigaction(signal, nullptr, &action) != 0 || is_ours(action.sa_handler)) return;
  program_actions[signal] = action;
  if (action.sa_handler == SIG_IGN) return;  // the signal must stay ignored across exec
  if (action.sa_handler == SIG_DFL) sigfillset(&action.sa_mask);
  if (signal == SIGTERM) {
    // The program's own handler is left alone, so that a checkpoint loses no time.
    if (action.sa_handler != SIG_DFL) return;
    action.sa_flags = stop_flags;
    action.sa_sigaction = on_stop_request;
    next_sigaction(signal, &action, nullptr);
    return;
  }
  action.sa_flags = static_cast<int>(action.sa_flags & ~SA_RESETHAND) | SA_SIGINFO;
  if (action.sa_handler == SIG_DFL || !program_has_alternate_stack) action.sa_flags |= SA_ONSTACK;
  action.sa_sigaction = on_fatal_signal;
  next_sigaction(signal, &action, nullptr);
}

template <typename Function>
sighandler_t set_handler(Function& install, int signal, sighandler_t handler) {
  if (!is_watched(signal)) return unwrapped(signal, install(signal, handler));
  const Lock lock;
  sighandler_t previous = unwrapped(signal, install(signal, handler));
  if (is_ours(previous)) previous = program_actions[signal].sa_handler;
  if (lock.may_write()) take_over(signal);
  return previous;
}

}  // namespace

void resolve_signal_functions() {
  next_sigaction.resolve();
  next_signal.resolve();
  next_sysv_signal.resolve();
}

void take_fatal_signals() {
  const Lock lock;
  taken = true;
  for (const int signal : fatal_signals) take_over(signal);
  // SIGTERM's default action does not end pid 1 of a namespace.
  has_taken_stop = settings.tracer != 0 && getpid() != 1;
  if (has_taken_stop) take_over(SIGTERM);
}

void keep_off_alternate_stacks() {
  if (!taken || !owns_process_state() || program_has_alternate_stack.exchange(true)) return;
  const ErrnoKeeper errno_keeper;
  const Lock lock;
  for (const int signal : fatal_signals) {
    const struct sigaction& own = program_actions[signal];
    struct sigaction action{};
    next_sigaction(signal, nullptr, &action);
    if (!is_ours(action.sa_handler) || own.sa_handler == SIG_DFL ||
        (own.sa_flags & SA_ONSTACK) != 0)
      continue;
    action.sa_flags &= ~SA_ONSTACK;
    next_sigaction(signal, &action, nullptr);
  }
}

void unlock_dispositions() { locked = false; }

struct sigaction action_for_delivery(int signal) {
  const Lock lock;
  const struct sigaction action = program_actions[signal];
  if ((action.sa_flags & SA_RESETHAND) != 0) {
    if (lock.may_write()) {
      program_actions[signal].sa_handler = SIG_DFL;
    } else {
      restore_default(signal);
    }
  }
  return action;
}

bool program_handles(int signal) {
  const Lock lock;
  return program_actions[signal].sa_handler != SIG_DFL;
}

void give_way_to_stop() {
  if (!has_taken_stop || !owns_process_state()) return;
  const ErrnoKeeper errno_keeper;
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, SIGTERM);
  sigset_t blocked;
  sigset_t pending;
  pthread_sigmask(SIG_BLOCK, &only, &blocked);
  sigpending(&pending);
  struct sigaction action{};
  next_sigaction(SIGTERM, nullptr, &action);
  const bool is_coming = is_ours(action.sa_handler) && sigismember(&pending, SIGTERM) == 1 &&
                         sigismember(&blocked, SIGTERM) == 0;
  if (is_coming || (action.sa_handler == SIG_DFL && (action.sa_flags & stop_flags) == stop_flags)) {
    die_of(SIGTERM);
  }
  pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
}

void die_of(int signal) {
  restore_default(signal);
  syscall(SYS_tgkill, getpid(), thread_id(), signal);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
}

void restore_default(int signal) {
  const struct sigaction action{};
  next_sigaction(signal, &action, nullptr);
}

CUTRIAGE_EXPORT int sigaction(int signal, const struct sigaction* action,
                              struct sigaction* previous) noexcept {
  const auto install = [&] {
    const bool is_other = taken && std::ranges::find(fatal_signals, signal) == fatal_signals.end();
    return is_other ? install_wrapped(next_sigaction.resolve(), signal, action, previous)
                    : next_sigaction(signal, action, previous);
  };
  if (!is_watched(signal)) return install();
  const Lock lock;
  const int result = install();
  if (result != 0) return result;
  if (previous != nullptr && is_ours(previous->sa_handler)) *previous = program_actions[signal];
  if (action != nullptr && lock.may_write()) take_over(signal);
  return 0;
}

CUTRIAGE_EXPORT sighandler_t signal(int signal, sighandler_t handler) noexcept {
  return set_handler(next_signal, signal, handler);
}

CUTRIAGE_EXPORT sighandler_t sysv_signal(int signal, sighandler_t handler) noexcept {
  return set_handler(next_sysv_signal, signal, handler);
}

// What signal() compiles to in strict ISO C.
CUTRIAGE_EXPORT sighandler_t __sysv_signal(int signal, sighandler_t handler) noexcept {
  return set_handler(next_sysv_signal, signal, handler);
}

}  // namespace cutriage::injector::crash
