// Under a supervisor the job writes to a pty that stands for the terminal. Programs also use their
// output to ask for the window's size, to set keyboard modes (curses) and to do job control
// (shells). These hooks send such requests on to the real terminal.

#include "injector/terminal/hooks.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <termios.h>
#include <unistd.h>

#include <cstdarg>

#include "injector/hook.h"
#include "injector/settings.h"

namespace cutriage::injector::terminal {
namespace {

CUTRIAGE_NEXT(ioctl);
CUTRIAGE_NEXT(tcgetattr);
CUTRIAGE_NEXT(tcsetattr);
CUTRIAGE_NEXT(tcflush);
CUTRIAGE_NEXT(tcgetpgrp);
CUTRIAGE_NEXT(tcsetpgrp);
CUTRIAGE_NEXT(ttyname);
CUTRIAGE_NEXT(ttyname_r);

// Not open unless `fd` is a relay pty.
File open_real_terminal(int fd) {
  const ErrnoKeeper errno_keeper;
  struct stat file{};
  if (!settings.terminal || syscall(SYS_fstat, fd, &file) != 0 || !S_ISCHR(file.st_mode))
    return File(-1);
  for (std::string_view list = settings.terminals.view(); !list.empty();) {
    std::string_view entry = take_until(list, ',');
    if (parse_number(take_until(entry, ':')) != file.st_rdev) continue;
    FixedText<128> path;
    path << entry;
    return {path.c_str(), O_RDWR};
  }
  return File(-1);
}

template <typename Function, typename... Arguments>
auto on_real_terminal(Function& function, int fd, Arguments... arguments) {
  const File real = open_real_terminal(fd);
  return function(real ? real.fd() : fd, arguments...);
}

}  // namespace

void resolve_terminal_functions() {
  [](auto&... next) { (next.resolve(), ...); }(next_ioctl, next_tcgetattr, next_tcsetattr,
                                               next_tcflush, next_tcgetpgrp, next_tcsetpgrp,
                                               next_ttyname, next_ttyname_r);
}

CUTRIAGE_EXPORT int ioctl(int fd, unsigned long request, ...) noexcept {
  va_list arguments;
  va_start(arguments, request);
  void* argument = va_arg(arguments, void*);
  va_end(arguments);
  if (request == TIOCGWINSZ || request == TIOCSWINSZ || request == TIOCGPGRP ||
      request == TIOCSPGRP) {
    return on_real_terminal(next_ioctl, fd, request, argument);
  }
  return next_ioctl(fd, request, argument);
}

CUTRIAGE_EXPORT int tcgetattr(int fd, termios* modes) noexcept {
  return on_real_terminal(next_tcgetattr, fd, modes);
}

CUTRIAGE_EXPORT int tcsetattr(int fd, int when, const termios* modes) noexcept {
  return on_real_terminal(next_tcsetattr, fd, when, modes);
}

CUTRIAGE_EXPORT int tcflush(int fd, int queue) noexcept {
  return on_real_terminal(next_tcflush, fd, queue);
}

CUTRIAGE_EXPORT pid_t tcgetpgrp(int fd) noexcept { return on_real_terminal(next_tcgetpgrp, fd); }

CUTRIAGE_EXPORT int tcsetpgrp(int fd, pid_t group) noexcept {
  return on_real_terminal(next_tcsetpgrp, fd, group);
}

// Pagers open this name to read the keyboard.
CUTRIAGE_EXPORT char* ttyname(int fd) noexcept { return on_real_terminal(next_ttyname, fd); }

CUTRIAGE_EXPORT int ttyname_r(int fd, char* name, std::size_t size) noexcept {
  return on_real_terminal(next_ttyname_r, fd, name, size);
}

}  // namespace cutriage::injector::terminal
