#include "supervisor/output/pump.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <utility>

#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "supervisor/output/masked_output.h"

namespace cutriage::supervisor {
namespace {

using namespace std::chrono_literals;

constexpr int rest_per_work = 20;
constexpr auto longest_unstored = 500ms;
constexpr int mode_check_ms = 200;  // and before any output

// Several jobs may share the destination, and count on each write of up to PIPE_BUF to stay whole.
// Linux keeps such a write within one page of a pipe, and moves pages whole. So a pipe of one
// page hands out whole writes, and few enough of them to be written at once.
class PageReader {
 public:
  explicit PageReader(int source) : source_(source) {
    std::array<int, 2> ends{};
    if (isatty(source) != 0 || pipe2(ends.data(), O_CLOEXEC) != 0) return;
    page_out_ = os::Descriptor(ends[0]);
    page_in_ = os::Descriptor(ends[1]);
    fcntl(page_in_.get(), F_SETPIPE_SZ, 1);
  }

  // As read() does.
  [[nodiscard]] ssize_t read_into(std::span<char> block) const {
    if (!page_in_ || has_only_full_pages(block.size()))
      return read(source_, block.data(), block.size());
    const ssize_t size =
        splice(source_, nullptr, page_in_.get(), nullptr, block.size(), SPLICE_F_NONBLOCK);
    return size <= 0 ? size : read(page_out_.get(), block.data(), size);
  }

 private:
  // Full pages can go in one write, since each then gets a page of the destination to itself.
  [[nodiscard]] bool has_only_full_pages(std::size_t at_least) const {
    int waiting = 0;
    ioctl(source_, FIONREAD, &waiting);
    return std::cmp_greater_equal(waiting, at_least) && waiting == fcntl(source_, F_GETPIPE_SZ);
  }

  int source_;
  os::Descriptor page_in_;
  os::Descriptor page_out_;
};

// The injector sends a program's terminal modes to the real terminal. A static program has no
// injector, and sets them on the relay's pty, from where they are copied.
class ModeCopier {
 public:
  ModeCopier(int pty, int terminal) : pty_(pty), terminal_(terminal) { tcgetattr(pty, &known_); }

  // Only what has changed, since the pty is meant to differ in the rest.
  void copy_changes() {
    termios now{};
    if (tcgetattr(pty_, &now) != 0) return;
    const termios before = std::exchange(known_, now);
    const bool is_same = now.c_iflag == before.c_iflag && now.c_lflag == before.c_lflag &&
                         std::ranges::equal(now.c_cc, before.c_cc);
    termios real{};
    if (is_same || tcgetattr(terminal_, &real) != 0) return;
    for (const auto flags : {&termios::c_iflag, &termios::c_lflag}) {
      const tcflag_t changed = now.*flags ^ before.*flags;
      real.*flags = (real.*flags & ~changed) | (now.*flags & changed);
    }
    for (int i = 0; i < NCCS; ++i) {
      if (now.c_cc[i] != before.c_cc[i]) real.c_cc[i] = now.c_cc[i];
    }
    tcsetattr(terminal_, TCSANOW, &real);
  }

 private:
  int pty_;
  int terminal_;
  termios known_{};
};

class Pump {
 public:
  Pump(int source, int destination, recording::OutputBuffer& buffer)
      : source_(source), destination_(destination), reader_(source), output_(buffer) {
    if (isatty(source) != 0) modes_.emplace(source, destination);
  }

  void run(int control) {
    std::array<pollfd, 3> watched{{{source_, POLLIN}, {destination_, 0}, {control, POLLIN}}};
    auto& [source, destination, requests] = watched;
    while (open_) {
      if (poll(watched.data(), watched.size(), longest_wait_ms()) < 0) continue;
      store_if_due();
      if (modes_) modes_->copy_changes();
      if (source.revents != 0) pass_what_is_there();
      if (destination.revents != 0) break;
      if (requests.revents != 0 && !answer(control)) requests.fd = -1;
    }
    output_.store();
  }

 private:
  // A background child may write for ever, so this stops after as much as the channel can hold.
  void pass_what_is_there() {
    const ssize_t capacity = std::max(fcntl(source_, F_GETPIPE_SZ), 128 * 1024);
    for (ssize_t passed = 0; open_ && passed < capacity;) {
      const ssize_t size = reader_.read_into(block_);
      if (size <= 0) {
        open_ = size < 0 && (errno == EAGAIN || errno == EINTR);
        return;
      }
      const std::string_view bytes(block_.data(), size);
      passed += size;
      output_.add(bytes);
      has_unstored_ = true;
      store_if_due();
      open_ = os::write_all(destination_, bytes);
    }
  }

  // Stores at once, unless masking would then slow a flood.
  void store_if_due() {
    const os::Clock::time_point start = os::Clock::now();
    if (!has_unstored_ || start < next_store_) return;
    output_.store();
    has_unstored_ = false;
    const os::Clock::time_point end = os::Clock::now();
    next_store_ =
        end + std::min<os::Clock::duration>(rest_per_work * (end - start), longest_unstored);
  }

  [[nodiscard]] int longest_wait_ms() const {
    if (has_unstored_) return 1;
    return modes_ ? mode_check_ms : -1;
  }

  bool answer(int control) {
    char request = 0;
    if (recv(control, &request, 1, 0) != 1) return false;
    if (request == resize_request) {
      copy_window_size(destination_, source_);
    } else {
      if (open_) pass_what_is_there();
      output_.store();
      send(control, &request, 1, MSG_NOSIGNAL);
    }
    return true;
  }

  int source_;
  int destination_;
  PageReader reader_;
  MaskedOutput output_;
  std::optional<ModeCopier> modes_;
  os::Clock::time_point next_store_;
  bool has_unstored_ = false;
  bool open_ = true;
  std::array<char, 65536> block_{};
};

}  // namespace

void pump(int source, int destination, int control, recording::OutputBuffer& buffer) {
  Pump(source, destination, buffer).run(control);
}

void copy_window_size(int from, int to) {
  winsize size{};
  if (ioctl(from, TIOCGWINSZ, &size) == 0) ioctl(to, TIOCSWINSZ, &size);
}

}  // namespace cutriage::supervisor
