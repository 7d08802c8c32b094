#pragma once

#include <filesystem>

namespace cutriage::supervisor {

// Sets the variables that have the driver write a core dump there when a kernel faults, and then
// abort the process.
void ask_for_gpu_cores(const std::filesystem::path& folder);

}  // namespace cutriage::supervisor
