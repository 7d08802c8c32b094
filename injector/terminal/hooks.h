// Hooks that send terminal requests from the supervisor's relay pty on to the real terminal.
#pragma once

namespace cutriage::injector::terminal {

// Finds the real functions now, since programs call them from signal handlers.
void resolve_terminal_functions();

}  // namespace cutriage::injector::terminal
