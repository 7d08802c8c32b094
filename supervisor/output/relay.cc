#include "supervisor/output/relay.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <system_error>
#include <tuple>

#include "lib/os/child_process.h"
#include "lib/os/files.h"
#include "lib/os/sockets.h"
#include "supervisor/output/pump.h"

namespace cutriage::supervisor {
namespace {

constexpr int most_restarts = 1000;

// The relay's end and the job's, as os::make_pipe() returns them.
std::pair<os::Descriptor, os::Descriptor> open_pty(int terminal) {
  os::Descriptor master(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  os::Descriptor job_end;
  if (master && unlockpt(master.get()) == 0)
    job_end = os::Descriptor(open(ptsname(master.get()), O_RDWR | O_NOCTTY | O_CLOEXEC));
  if (!job_end) os::throw_errno("open a pty");
  termios modes{};
  tcgetattr(terminal, &modes);
  modes.c_oflag &= ~OPOST;  // the real terminal does that, and must do it only once
  tcsetattr(job_end.get(), TCSANOW, &modes);
  copy_window_size(terminal, master.get());
  return {std::move(master), std::move(job_end)};
}

}  // namespace

Relay::Relay(int destination, const std::filesystem::path& buffer_file)
    : buffer_(buffer_file), destination_(fcntl(destination, F_DUPFD_CLOEXEC, 0)) {
  const bool is_terminal = isatty(destination) != 0;
  std::tie(source_, job_end_) = is_terminal ? open_pty(destination) : os::make_pipe();
  struct stat pty{};
  if (is_terminal && fstat(job_end_.get(), &pty) == 0) {
    const char* name = ttyname(destination);
    terminal_entry_ = fmt::format("{}:{}", pty.st_rdev, name != nullptr ? name : "/dev/tty");
  }
  fcntl(source_.get(), F_SETFL, O_NONBLOCK);
  if (!destination_) os::throw_errno("relay the output");
  start();
}

void Relay::start() {
  auto ends = os::socket_pair();
  control_ = std::move(ends.first);
  const int control = ends.second.get();
  pid_ = os::fork_child({source_.get(), destination_.get(), control}, [&] {
    prctl(PR_SET_NAME, "output-relay");
    // Its own group, so that it can still pass on the last output of a group that is killed. With
    // SIGTTOU blocked, like every signal, it may write to the terminal from there.
    setpgid(0, 0);
    pump(source_.get(), destination_.get(), control, buffer_);
  });
}

void Relay::child_ended(pid_t child, int status) {
  if (child != pid_) return;
  pid_ = 0;
  try {
    if (status != 0 && ++restarts_ <= most_restarts) start();
  } catch (const std::system_error&) {
    // Out of processes. A job that could not write would wait for ever, so its pipe must break.
    control_.reset();
  }
  if (pid_ != 0) return;
  source_.reset();
  destination_.reset();
}

Relay::~Relay() {
  // With no writer left, the relay exits. It is reaped here, since the init of many containers
  // reaps nothing; but it is never killed, since a child of the job may still be writing.
  job_end_.reset();
  if (pid_ != 0) os::wait_for(pid_, std::chrono::milliseconds(20));
}

void Relay::copy_window_size() const {
  if (!terminal_entry_.empty())
    send(control_.get(), &resize_request, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

std::optional<std::string> Relay::recent(std::uint64_t start, std::uint64_t end) const {
  for (int attempt = 0; attempt < 3; ++attempt) {
    const std::uint64_t before = total();
    const std::string kept = text();
    if (total() != before) continue;
    if (before < end || before - start > kept.size()) break;
    return kept.substr(kept.size() - (before - start), end - start);
  }
  return std::nullopt;
}

std::string Relay::finish() const {
  if (send(control_.get(), &flush_request, 1, MSG_NOSIGNAL) != 1) return buffer_.text();
  // The reader may be waiting for our exit first, as it can while all output fits in its pipe. Our
  // writes fill the pages of that pipe less tightly than the job's might have.
  if (!os::is_readable_within(control_.get(), std::chrono::milliseconds(200))) {
    const int capacity = fcntl(destination_.get(), F_GETPIPE_SZ);
    if (capacity > 0) fcntl(destination_.get(), F_SETPIPE_SZ, 2 * capacity);
  }
  // No deadline: this lasts only while the reader is not reading, as it would hold up a bare job.
  char answer = 0;
  recv(control_.get(), &answer, 1, 0);
  return buffer_.text();
}

}  // namespace cutriage::supervisor
