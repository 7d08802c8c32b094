// A fatal signal as Linux delivered it.
#pragma once

#include <sys/types.h>
#include <ucontext.h>

#include <csignal>

namespace cutriage::injector::crash {

struct Fault {
  pid_t tid;
  siginfo_t* info;
  ucontext_t* context;
};

// Whether kill or raise sent the signal, as opposed to the CPU.
inline bool was_sent(const siginfo_t& info) { return info.si_code <= 0; }

}  // namespace cutriage::injector::crash
