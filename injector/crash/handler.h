// The injector's signal handlers.
#pragma once

#include <csignal>

namespace cutriage::injector::crash {

void on_fatal_signal(int signal, siginfo_t* info, void* context);

// Stands in for the default action of SIGTERM. The supervisor knows its frame by this name.
void on_stop_request(int signal, siginfo_t* info, void* context);

}  // namespace cutriage::injector::crash
