#include "supervisor/witness.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

namespace cutriage::supervisor {
namespace {

using namespace std::chrono_literals;

constexpr int every_signal = -1;

struct Message {
  int number;
  int signal;  // the one asked about; in the answer, 0 for no
  pid_t stopped_job;
  timespec grace;
};

// pkill picks processes by name or by command line. The witness must be picked when the job is,
// and not when only cutriage is.
void pose_as(const std::vector<std::string>& command) {
  prctl(PR_SET_NAME, "signal-witness");
  const std::string title = fmt::format("witness {}", fmt::join(command, " "));
  const std::size_t room = recording::read_file("/proc/self/cmdline").size();
  std::fill_n(program_invocation_name, room, '\0');
  title.copy(program_invocation_name, room - 1);
}

bool is_stopped(pid_t pid) {
  try {
    const std::string status = recording::read_file(fmt::format("/proc/{}/stat", pid));
    const std::string state = status.substr(status.rfind(')'));
    return state.starts_with(") T") || state.starts_with(") t");  // the latter while it is traced
  } catch (const std::exception&) {
    return false;
  }
}

bool take_signal(int signal, const timespec& grace) {
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, signal);
  return sigtimedwait(&wanted, nullptr, &grace) == signal;
}

void discard_signals() {
  sigset_t all;
  sigfillset(&all);
  const timespec no_wait{};
  while (sigtimedwait(&all, nullptr, &no_wait) > 0) {
  }
}

void serve(int socket) {
  Message message{};
  while (recv(socket, &message, sizeof(message), 0) == sizeof(message)) {
    if (message.stopped_job == 0) {
      if (message.signal == every_signal) {
        discard_signals();
      } else if (!take_signal(message.signal, message.grace)) {
        message.signal = 0;
      }
      send(socket, &message, sizeof(message), MSG_NOSIGNAL);
      continue;
    }
    while (!is_readable_within(socket, 100ms)) {
      if (!is_stopped(message.stopped_job) && is_stopped(getppid())) kill(getppid(), SIGCONT);
    }
  }
}

}  // namespace

Witness::Witness(const std::vector<std::string>& command) {
  auto ends = socket_pair();
  socket_ = std::move(ends.first);
  const int socket = ends.second.get();
  pid_ = fork_child({socket}, [&] {
    pose_as(command);
    serve(socket);
  });
}

Witness::~Witness() {
  socket_.reset();
  // Reaped here, since the init of many containers reaps nothing.
  wait_or_kill(pid_, 200ms);
}

bool Witness::also_got(int signal, std::chrono::milliseconds grace) {
  Message message{.number = ++questions_,
                  .signal = signal,
                  .grace = {.tv_nsec = static_cast<long>(std::chrono::nanoseconds(grace).count())}};
  if (send(descriptor(), &message, sizeof(message), MSG_NOSIGNAL | MSG_DONTWAIT) < 0) return false;
  while (is_readable_within(descriptor(), 1s + grace) &&
         recv(descriptor(), &message, sizeof(message), 0) == sizeof(message)) {
    if (message.number == questions_) return message.signal == signal;
  }
  return false;
}

// No question has this one's number, so `also_got` passes over an answer that comes late.
void Witness::forget_signals() const {
  Message message{.signal = every_signal};
  if (send(descriptor(), &message, sizeof(message), MSG_NOSIGNAL | MSG_DONTWAIT) > 0 &&
      is_readable_within(descriptor(), 1s))
    recv(descriptor(), &message, sizeof(message), 0);
}

void Witness::wake_me_with(pid_t job) {
  const Message message{.stopped_job = job};
  send(descriptor(), &message, sizeof(message), MSG_NOSIGNAL | MSG_DONTWAIT);
}

}  // namespace cutriage::supervisor
