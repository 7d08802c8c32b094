#include "supervisor/relay.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

namespace cutriage::supervisor {
namespace {

constexpr char flush_request = 'f';
constexpr char resize_request = 'r';

struct Channel {
  Descriptor relay_end;
  Descriptor job_end;
};

void copy_size(int from, int to) {
  winsize size{};
  if (ioctl(from, TIOCGWINSZ, &size) == 0) ioctl(to, TIOCSWINSZ, &size);
}

Channel open_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) recording::throw_errno("create a pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Channel open_pty(int terminal) {
  Channel channel{Descriptor(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC))};
  const int master = channel.relay_end.get();
  if (master >= 0 && unlockpt(master) == 0) {
    channel.job_end = Descriptor(open(ptsname(master), O_RDWR | O_NOCTTY | O_CLOEXEC));
  }
  if (!channel.job_end) recording::throw_errno("open a pty");
  termios modes{};
  tcgetattr(terminal, &modes);
  modes.c_oflag &= ~OPOST;  // the real terminal does that, and must do it only once
  tcsetattr(channel.job_end.get(), TCSANOW, &modes);
  copy_size(terminal, master);
  return channel;
}

// The relay process. It ends when either side closes, so that the job meets a broken pipe, and
// its reader the end of the file, just as they would have.
class Pump {
 public:
  Pump(int source, int destination, recording::OutputBuffer& buffer)
      : source_(source), destination_(destination), buffer_(&buffer) {}

  void run(int control) {
    std::array<pollfd, 3> watched{{{source_, POLLIN}, {destination_, 0}, {control, POLLIN}}};
    auto& [source, destination, requests] = watched;
    while (open_) {
      if (poll(watched.data(), watched.size(), -1) < 0) continue;
      if (source.revents != 0) pass_block();
      if (destination.revents != 0) break;
      if (requests.revents != 0 && !answer(control)) requests.fd = -1;
    }
  }

 private:
  std::size_t pass_block() {
    const ssize_t size = read(source_, block_.data(), block_.size());
    if (size <= 0) {
      open_ = size < 0 && (errno == EAGAIN || errno == EINTR);
      return 0;
    }
    const std::string_view bytes(block_.data(), size);
    buffer_->append(bytes);
    // Closing would kill the job with SIGPIPE, where by itself it would only have lost this output.
    open_ = recording::write_all(destination_, bytes) || errno == ENOSPC || errno == EDQUOT;
    return bytes.size();
  }

  // A background child may write for ever, so this stops after as much as the channel can hold.
  void flush() {
    const std::size_t capacity = std::max(fcntl(source_, F_GETPIPE_SZ), 128 * 1024);
    for (std::size_t passed = 0, size = 1; open_ && size != 0 && passed < capacity;
         passed += size) {
      size = pass_block();
    }
  }

  bool answer(int control) {
    char request = 0;
    if (recv(control, &request, 1, 0) != 1) return false;
    if (request == resize_request) {
      copy_size(destination_, source_);
    } else {
      flush();
      send(control, &request, 1, MSG_NOSIGNAL);
    }
    return true;
  }

  int source_;
  int destination_;
  recording::OutputBuffer* buffer_;
  bool open_ = true;
  std::array<char, 65536> block_{};
};

}  // namespace

Relay::Relay(int destination, const std::filesystem::path& buffer_file) : buffer_(buffer_file) {
  const bool is_terminal = isatty(destination) != 0;
  Channel channel = is_terminal ? open_pty(destination) : open_pipe();
  job_end_ = std::move(channel.job_end);
  struct stat pty{};
  if (is_terminal && fstat(job_end_.get(), &pty) == 0) {
    const char* name = ttyname(destination);
    terminal_entry_ = fmt::format("{}:{}", pty.st_rdev, name != nullptr ? name : "/dev/tty");
  }

  auto ends = socket_pair();
  control_ = std::move(ends.first);
  const int source = channel.relay_end.get();
  const int control = ends.second.get();
  fcntl(source, F_SETFL, O_NONBLOCK);
  pid_ = fork_child({source, destination, control}, [&] {
    prctl(PR_SET_NAME, "output-relay");
    // Its own group, so that it can still pass on the last output of a group that is killed. With
    // SIGTTOU blocked, like every signal, it may write to the terminal from there.
    setpgid(0, 0);
    Pump(source, destination, buffer_).run(control);
  });
}

Relay::~Relay() {
  // With no writer left it is about to end. It is reaped here, since the init of many containers
  // reaps nothing; but it is never killed, since a child of the job may still be writing.
  job_end_.reset();
  wait_for(pid_, std::chrono::milliseconds(20));
}

void Relay::copy_window_size() const {
  if (terminal_entry_) send(control(), &resize_request, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

std::string Relay::finish() const {
  // No deadline: this lasts only while the reader is not reading, as it would hold up a bare job.
  char answer = 0;
  if (send(control(), &flush_request, 1, MSG_NOSIGNAL) == 1) recv(control(), &answer, 1, 0);
  return buffer_.text();
}

}  // namespace cutriage::supervisor
