#pragma once

#include <csignal>

namespace cutriage::injector::crash {

void on_fatal_signal(int signal, siginfo_t* info, void* context);

}  // namespace cutriage::injector::crash
