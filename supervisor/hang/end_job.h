// Ends every process of a job, and no other.
#pragma once

#include <sys/types.h>

#include <cstdint>

#include "supervisor/launch/job_processes.h"

namespace cutriage::supervisor::hang {

// SIGTERM comes first, and SIGKILL a while later. `command_started` is in ticks since boot.
void end_processes(pid_t command, std::uint64_t command_started, JobProcesses& processes);

}  // namespace cutriage::supervisor::hang
