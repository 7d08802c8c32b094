#include "supervisor/output/terminal_modes.h"

#include <algorithm>
#include <utility>

namespace cutriage::supervisor {

ModeCopier::ModeCopier(int pty, int terminal) : pty_(pty), terminal_(terminal) {
  tcgetattr(pty, &known_);
}

void ModeCopier::copy_changes() {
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

}  // namespace cutriage::supervisor
