// Tells a thread that waits for a slow disk from a thread that hangs.
#pragma once

#include <sys/types.h>

namespace cutriage::supervisor::hang {

// Whether the thread is in a system call that puts data on storage. One fsync of a checkpoint can
// take minutes, and no counter moves until it returns. `state` is the thread's, as /proc has it.
bool waits_for_storage(pid_t pid, pid_t tid, char state);

}  // namespace cutriage::supervisor::hang
