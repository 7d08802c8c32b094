// The variables that load the injector into a job, and that turn on the driver's GPU core dumps.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace cutriage::supervisor {

// The injector that is installed with this program, by a path that LD_PRELOAD can hold. Throws if
// there is none.
std::string injector_path();

// The job's LD_PRELOAD: the injector, and then whatever else was there.
std::string preload_for_job();
// What our own LD_PRELOAD has, apart from any injector.
std::vector<std::string> other_preloads();

// Sets the variables that make the driver dump into `folder` and abort when a kernel faults.
void ask_for_gpu_cores(const std::filesystem::path& folder);

}  // namespace cutriage::supervisor
