// A handler with SA_ONSTACK runs on its thread's own stack unless the program has installed
// another. It would get ours, so a front takes it back there. This is for the signals that are not
// fatal. Signal-safe.
#pragma once

#include <csignal>

namespace cutriage::injector::crash {

// `install` is the real sigaction.
int install_behind_front(decltype(&sigaction) install, int signal, const struct sigaction* action,
                         struct sigaction* previous);

// What the program believes an installed handler to be.
sighandler_t behind_front(int signal, sighandler_t installed);

}  // namespace cutriage::injector::crash
