// Finds the injector, and builds the job's LD_PRELOAD.
#pragma once

#include <string>

namespace cutriage::supervisor {

// The injector that is installed with this program, by a path that LD_PRELOAD can hold. Throws if
// there is none.
std::string injector_path();

// The job's LD_PRELOAD: the injector, and then whatever else was there.
std::string preload_for_job();

}  // namespace cutriage::supervisor
