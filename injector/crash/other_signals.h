// Keeps the handlers of non-fatal signals off our alternate stack. An SA_ONSTACK handler would run
// there, so a wrapper moves it back to the thread's own stack. Signal-safe.
#pragma once

#include <csignal>

namespace cutriage::injector::crash {

// `install` is the real sigaction.
int install_wrapped(decltype(&sigaction) install, int signal, const struct sigaction* action,
                    struct sigaction* previous);

// The program's own handler, if `installed` is our wrapper for it; else `installed`.
sighandler_t unwrapped(int signal, sighandler_t installed);

}  // namespace cutriage::injector::crash
