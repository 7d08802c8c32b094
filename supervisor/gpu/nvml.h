// NVIDIA's management library, loaded at run time. On a sick GPU any call may block for ever, and
// not even SIGKILL ends that, so use it only in a process that nobody waits for.
#pragma once

#include <vector>

#include "lib/recording/store/gpu_samples.h"

namespace cutriage::supervisor {

// False if the machine has no NVML.
bool load_nvml();

// Each holder has only its pid and bytes. Throws if NVML cannot start.
std::vector<recording::Gpu> list_gpus();

}  // namespace cutriage::supervisor
