#pragma once

#include <sys/types.h>

#include "lib/recording/store/gpu_samples.h"

namespace cutriage::supervisor {

// Fills in what /proc says of the holder's pid, if that pid can be trusted to be of our namespace.
void identify_holder(recording::GpuHolder& holder, pid_t supervisor);

// Whether the driver keeps the GPU's performance counters from this user.
bool are_counters_restricted();

}  // namespace cutriage::supervisor
