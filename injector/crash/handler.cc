// Decides whether a fatal signal is a fault in our own code, the program's to handle, or a crash.

#include "injector/crash/handler.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "injector/crash/alternate_stacks.h"
#include "injector/crash/capture.h"
#include "injector/crash/dispositions.h"
#include "injector/crash/fault.h"
#include "injector/crash/guard.h"
#include "injector/crash/program_handler.h"
#include "injector/crash/supervisor_call.h"
#include "injector/crash/unwind.h"
#include "injector/process_file.h"
#include "injector/python/own_memory.h"
#include "injector/system_calls.h"

namespace cutriage::injector::crash {
namespace {

bool would_run(const struct sigaction& action, const Fault& fault) {
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) return false;
  // Without our alternate stack, Linux would find no room for this handler and kill the process.
  return (action.sa_flags & SA_ONSTACK) != 0 || stack_has_room(*fault.context);
}

// Another thread may have mapped the address while we were busy.
bool will_fault_again(const siginfo_t& info) {
  if (was_sent(info) || info.si_code == SI_KERNEL) return false;
  return info.si_signo == SIGILL || info.si_signo == SIGFPE ||
         !is_readable(reinterpret_cast<std::uint64_t>(info.si_addr));
}

// Arranges for the signal to come again as the handler returns, with the same details and
// registers. So the core file and the Linux log are what the original fault would have left.
void die(const Fault& fault) {
  const int signal = fault.info->si_signo;
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, signal);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  restore_default(signal);
  if (will_fault_again(*fault.info)) return;
  if (syscall(SYS_rt_tgsigqueueinfo, getpid(), fault.tid, signal, fault.info) != 0) {
    syscall(SYS_tgkill, getpid(), fault.tid, signal);
  }
}

}  // namespace

void on_stop_request(int signal, siginfo_t* info, void* /*context*/) {
  const ErrnoKeeper errno_keeper;
  if (info->si_pid != getpid() && owns_process_state()) tell_supervisor_of_stop(info->si_pid);
  die_of(signal);
}

void on_fatal_signal(int signal, siginfo_t* info, void* context) {
  python::abandon_walk_if_at_fault(*info, *static_cast<ucontext_t*>(context));
  leave_guard_if_inside();
  const int saved_errno = errno;
  if (signal == SIGBUS && !was_sent(*info) && rescue_process_file(info->si_addr)) {
    errno = saved_errno;
    return;
  }

  const Fault fault{thread_id(), info, static_cast<ucontext_t*>(context)};
  const struct sigaction action = action_for_delivery(signal);
  if (!would_run(action, fault)) {
    capture_crash(&fault);
    die(fault);
    return;
  }
  errno = saved_errno;
  on_programs_stack(*fault.context, (action.sa_flags & SA_ONSTACK) != 0,
                    [&] { run_program_handler(action, fault); });
  // abort() goes on to kill the process through a call that no hook sees.
  if (signal == SIGABRT && is_inside_abort(fault)) capture_crash(&fault);
}

}  // namespace cutriage::injector::crash
