// Makes each signal reach the job once, and the supervisor stop and continue with the job.
#pragma once

#include <sys/signalfd.h>
#include <sys/types.h>

#include "supervisor/launch/witness.h"

namespace cutriage::supervisor {

// For a signal that the supervisor received. True if it came from outside the job.
bool forward_signal(const signalfd_siginfo& signal, pid_t job, Witness& witness);

// For a job that `signal` has stopped. The shell watches only the supervisor, so the supervisor
// stops too. Returns when it is continued.
void stop_with_job(int signal, pid_t job, Witness& witness);

// Takes a blocked signal off this process. False if none is pending, or comes within `patience`.
bool take_signal(int signal, const timespec& patience = {});

}  // namespace cutriage::supervisor
