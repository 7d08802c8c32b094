// The injector sends a program's terminal modes to the real terminal. A static program has no
// injector, and sets them on the relay's pty, from where they are copied.
#pragma once

#include <termios.h>

namespace cutriage::supervisor {

class ModeCopier {
 public:
  ModeCopier(int pty, int terminal);

  // Only what has changed, since the pty is meant to differ in the rest.
  void copy_changes();

 private:
  int pty_;
  int terminal_;
  termios known_{};
};

}  // namespace cutriage::supervisor
