// What a thread waits for, by the system call that it is in.
#pragma once

#include <sys/types.h>

#include "supervisor/hang/counters.h"

namespace cutriage::supervisor::hang {

// `state` is the thread's, as /proc has it.
Wait wait_of(pid_t pid, pid_t tid, char state);

}  // namespace cutriage::supervisor::hang
