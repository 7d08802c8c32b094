#include "confirm/run/kept_job.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <set>
#include <thread>

#include "lib/os/child_process.h"
#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/os/sockets.h"
#include "lib/os/tasks.h"

namespace cutriage::confirm {
namespace {

using namespace std::chrono_literals;

constexpr auto grace = 5s;
constexpr auto longest_death = 30s;
constexpr auto tick = 10ms;

std::vector<pid_t> own_children() {
  std::vector<pid_t> children = os::all_processes();
  std::erase_if(children, [](pid_t pid) { return os::status_of(pid, pid).parent != getpid(); });
  return children;
}

class Keeper {
 public:
  explicit Keeper(pid_t supervisor) : supervisor_(supervisor) {}

  KeptJob::End keep(int line) {
    while (reap() && !has_ended_ && !os::is_readable_within(line, tick)) {
    }
    // Only children are signalled, since no other's pid is safe from being used again. Theirs
    // become ours as they die.
    std::set<pid_t> told;
    if (!has_ended_ && kill(-supervisor_, SIGTERM) == 0) told.insert(supervisor_);
    const auto start = os::Clock::now();
    while (reap() && os::Clock::now() < start + grace + longest_death) {
      for (const pid_t child : own_children()) {
        if (os::Clock::now() > start + grace) {
          kill(child, SIGKILL);
        } else if (told.insert(child).second) {
          kill(child, SIGTERM);
        }
      }
      std::this_thread::sleep_for(tick);
    }
    return {status_, !reap()};
  }

 private:
  // Returns whether any child is left.
  bool reap() {
    int status = 0;
    pid_t child = 0;
    while ((child = waitpid(-1, &status, WNOHANG)) > 0) {
      if (child != supervisor_ || has_ended_) continue;
      status_ = status;
      has_ended_ = true;
    }
    return child == 0;
  }

  pid_t supervisor_;
  int status_ = 0;
  bool has_ended_ = false;
};

os::Descriptor open_stream(const std::filesystem::path& path) {
  os::Descriptor file(
      open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600));
  if (!file) os::throw_errno("write " + path.string());
  return file;
}

}  // namespace

Interruptions::Interruptions() {
  sigset_t held;
  sigemptyset(&held);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (signal != SIGHUP || action.sa_handler != SIG_IGN) sigaddset(&held, signal);  // nohup
  }
  signals_ = os::Descriptor(signalfd(-1, &held, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals_) os::throw_errno("watch for signals");
  sigprocmask(SIG_BLOCK, &held, &before_);
}

Interruptions::~Interruptions() {
  for (signalfd_siginfo signal{}; read(signals_.get(), &signal, sizeof(signal)) > 0;) {
  }
  restore();
}

bool Interruptions::has_come() const { return os::is_readable_within(signals_.get(), 0s); }

void Interruptions::restore() const { sigprocmask(SIG_SETMASK, &before_, nullptr); }

KeptJob::KeptJob(const supervisor::Job& job, const std::map<std::string, std::string>& environment,
                 const Streams& streams, const Interruptions& interruptions) {
  const os::Descriptor output = open_stream(streams.output);
  const os::Descriptor errors = open_stream(streams.errors);
  const auto become_supervisor = [&] {
    setpgid(0, 0);
    dup2(output.get(), STDOUT_FILENO);
    dup2(errors.get(), STDERR_FILENO);
    clearenv();
    for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
    interruptions.restore();
    supervisor::supervise(job, [](const std::filesystem::path& /*folder*/) {});
  };
  auto ends = os::socket_pair();
  const int line = ends.second.get();
  keeper_ = os::fork_child({line, output.get(), errors.get()}, [&] {
    setsid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    signal(SIGCHLD, SIG_DFL);
    const pid_t child = os::fork_child({output.get(), errors.get()}, become_supervisor);
    setpgid(child, child);
    const End end = Keeper(child).keep(line);
    send(line, &end, sizeof(end), MSG_NOSIGNAL);
  });
  line_ = std::move(ends.first);
}

KeptJob::~KeptJob() {
  line_.reset();
  if (keeper_ != 0) waitpid(keeper_, nullptr, 0);
}

KeptJob::End KeptJob::finish() {
  shutdown(line_.get(), SHUT_WR);
  End end;
  if (recv(line_.get(), &end, sizeof(end), 0) != sizeof(end))
    throw std::runtime_error("lost the process that watched the command");
  return end;
}

}  // namespace cutriage::confirm
