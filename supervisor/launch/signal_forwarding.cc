#include "supervisor/launch/signal_forwarding.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

#include "lib/os/files.h"

namespace cutriage::supervisor {
namespace {

sigset_t only(int signal) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  return set;
}

bool is_pending(int signal) {
  sigset_t pending;
  sigpending(&pending);
  return sigismember(&pending, signal) != 0;
}

// A program that makes itself a group leader, as `timeout` does, changes nothing if it already
// leads. Without cutriage it would lead, so it must keep the group's signals and the terminal.
bool job_left_our_group(pid_t job) { return getpgrp() == getpid() && getpgid(job) == job; }

bool hand_terminal_to(pid_t job) {
  const os::Descriptor terminal(open("/dev/tty", O_RDWR | O_CLOEXEC));
  return terminal && tcgetpgrp(terminal.get()) == getpgrp() && tcsetpgrp(terminal.get(), job) == 0;
}

// Slurm and systemd signal a job's processes one by one, so the witness may get its signal later.
// On a node whose every core is busy, Slurm's daemon can lose the CPU for long between two kills.
std::chrono::milliseconds grace_for(const signalfd_siginfo& signal) {
  const bool may_be_slurm = signal.ssi_code == SI_USER && signal.ssi_uid == 0 &&
                            std::getenv("SLURMD_NODENAME") != nullptr;
  return std::chrono::milliseconds(may_be_slurm ? 500 : 30);
}

// SIGCONT discards a pending stop signal and the reverse, in the witness too. So the witness may
// deny a signal that went to the whole group, and passing that on would undo the later signal.
bool is_superseded(int signal) {
  constexpr std::array job_control{SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU};
  return std::ranges::count(job_control, signal) != 0 &&
         std::ranges::any_of(job_control, is_pending);
}

void send_to(pid_t target, const signalfd_siginfo& signal) {
  const int number = static_cast<int>(signal.ssi_signo);
  if (signal.ssi_code == SI_QUEUE) {
    sigqueue(target, number, {.sival_ptr = reinterpret_cast<void*>(signal.ssi_ptr)});
  } else {
    kill(target, number);
  }
}

}  // namespace

bool forward_signal(const signalfd_siginfo& signal, pid_t job, Witness& witness) {
  const int number = static_cast<int>(signal.ssi_signo);
  const auto sender = static_cast<pid_t>(signal.ssi_pid);
  if (sender == getpid()) return false;  // SIGPIPE or SIGXFSZ, from a write of our own
  if (witness.also_got(number, grace_for(signal))) {
    // `timeout` signals its child and then the group, which a bare job would see as one signal.
    if (number < SIGRTMIN) take_signal(number);
    if (job_left_our_group(job)) kill(-job, number);
  } else if (sender == job) {
    if (getppid() > 1) send_to(getppid(), signal);  // it meant its parent
    // `kill 1` is how a script ends its container.
    if (getpid() == 1 && (number == SIGTERM || number == SIGINT)) send_to(job, signal);
  } else if (sender != witness.pid() && !is_superseded(number)) {
    send_to(job, signal);
  }
  return sender != job && sender != witness.pid();
}

void stop_with_job(int signal, pid_t job, Witness& witness) {
  if ((signal == SIGTTIN || signal == SIGTTOU) && job_left_our_group(job) &&
      hand_terminal_to(job)) {
    kill(-job, SIGCONT);
    return;
  }
  if (is_pending(SIGCONT)) return;  // stopping now would discard it

  witness.wake_me_with_job();
  const struct sigaction default_action{};
  sigaction(signal, &default_action, nullptr);
  const sigset_t stop = only(signal);
  kill(getpid(), signal);
  sigprocmask(SIG_UNBLOCK, &stop, nullptr);
  sigprocmask(SIG_BLOCK, &stop, nullptr);
}

bool take_signal(int signal, const timespec& patience) {
  const sigset_t wanted = only(signal);
  return sigtimedwait(&wanted, nullptr, &patience) == signal;
}

}  // namespace cutriage::supervisor
