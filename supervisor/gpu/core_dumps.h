// Turns on the CUDA driver's GPU core dumps for a job.
#pragma once

#include <filesystem>

namespace cutriage::supervisor {

// Sets the variables that make the driver dump into `folder` and abort when a kernel faults.
void ask_for_gpu_cores(const std::filesystem::path& folder);

}  // namespace cutriage::supervisor
