#include "supervisor/launch/witness.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "lib/os/child_process.h"
#include "lib/os/files.h"
#include "lib/os/sockets.h"
#include "lib/os/tasks.h"
#include "supervisor/launch/signal_forwarding.h"

namespace cutriage::supervisor {
namespace {

using namespace std::chrono_literals;

struct Message {
  enum Kind : std::uint8_t { question, job_starts, job_has_stopped, dismissal };
  Kind kind;
  int number;
  int signal;  // the signal asked about; in the answer, 0 for no
  pid_t job;
  timespec grace;
};

// pkill picks processes by name or by command line. The witness must be picked when the job is,
// and not when only cutriage is.
void pose_as(const std::vector<std::string>& command) {
  prctl(PR_SET_NAME, "signal-witness");
  const std::string title = fmt::format("witness {}", fmt::join(command, " "));
  const std::size_t room = os::read_file("/proc/self/cmdline").size();
  std::fill_n(program_invocation_name, room, '\0');
  title.copy(program_invocation_name, room - 1);
}

bool is_stopped(pid_t pid) {
  const char state = os::status_of(pid, pid).state;
  return state == 'T' || state == 't';  // the latter while it is traced
}

void discard_signals() {
  sigset_t all;
  sigfillset(&all);
  const timespec no_wait{};
  while (sigtimedwait(&all, nullptr, &no_wait) > 0) {
  }
}

void serve_as_witness(int socket) {
  pid_t job = 0;
  std::uint64_t job_started = 0;
  Message message{};
  while (recv(socket, &message, sizeof(message), 0) == sizeof(message)) {
    switch (message.kind) {
      case Message::dismissal:
        return;
      case Message::job_has_stopped:
        while (!os::is_readable_within(socket, 100ms)) {
          if (!is_stopped(job) && is_stopped(getppid())) kill(getppid(), SIGCONT);
        }
        continue;
      case Message::job_starts:
        job = message.job;
        job_started = os::start_ticks_of(job);
        discard_signals();
        break;
      case Message::question:
        if (!take_signal(message.signal, message.grace)) message.signal = 0;
        break;
    }
    send(socket, &message, sizeof(message), MSG_NOSIGNAL);
  }
  // The job's pid may have been reused by now.
  if (job > 0 && job_started != 0 && os::start_ticks_of(job) == job_started) kill(job, SIGKILL);
}

}  // namespace

Witness::Witness(const std::vector<std::string>& command) {
  auto ends = os::socket_pair();
  socket_ = std::move(ends.first);
  const int socket = ends.second.get();
  pid_ = os::fork_child({socket}, [&] {
    pose_as(command);
    serve_as_witness(socket);
  });
}

Witness::~Witness() {
  const Message message{.kind = Message::dismissal};
  send(descriptor(), &message, sizeof(message), MSG_NOSIGNAL | MSG_DONTWAIT);
  socket_.reset();
  // Reaped here, since the init of many containers reaps nothing.
  os::wait_or_kill(pid_, 200ms);
}

bool Witness::also_got(int signal, std::chrono::milliseconds grace) {
  Message message{.kind = Message::question,
                  .number = ++questions_,
                  .signal = signal,
                  .grace = {.tv_nsec = static_cast<long>(std::chrono::nanoseconds(grace).count())}};
  if (send(descriptor(), &message, sizeof(message), MSG_NOSIGNAL | MSG_DONTWAIT) < 0) return false;
  while (os::is_readable_within(descriptor(), 1s + grace) &&
         recv(descriptor(), &message, sizeof(message), 0) == sizeof(message)) {
    if (message.number == questions_) return message.signal == signal;
  }
  return false;
}

// No question has this message's number, so `also_got` skips its answer if that comes late.
void Witness::introduce_job() const {
  Message message{.kind = Message::job_starts, .job = getpid()};
  if (send(descriptor(), &message, sizeof(message), MSG_NOSIGNAL | MSG_DONTWAIT) > 0 &&
      os::is_readable_within(descriptor(), 1s))
    recv(descriptor(), &message, sizeof(message), 0);
}

void Witness::wake_me_with_job() {
  const Message message{.kind = Message::job_has_stopped};
  send(descriptor(), &message, sizeof(message), MSG_NOSIGNAL | MSG_DONTWAIT);
}

}  // namespace cutriage::supervisor
