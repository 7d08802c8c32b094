// Identifies the processes that hold GPU memory, and checks who may profile a GPU.
#pragma once

#include <sys/types.h>

#include "lib/recording/store/gpu_samples.h"

namespace cutriage::supervisor {

// Fills in owner, command and start time from /proc, unless the pid may be of another namespace.
void identify_holder(recording::GpuHolder& holder, pid_t supervisor);

// Whether the driver keeps the GPU's performance counters from this user.
bool are_counters_restricted();

}  // namespace cutriage::supervisor
