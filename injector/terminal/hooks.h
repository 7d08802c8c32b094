#pragma once

namespace cutriage::injector::terminal {

// Finds the real functions now, since programs call them from signal handlers.
void resolve_terminal_functions();

}  // namespace cutriage::injector::terminal
