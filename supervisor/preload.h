#pragma once

#include <string>

namespace cutriage::supervisor {

// The job's LD_PRELOAD: the injector that is installed with this program, and then whatever else
// was there. Throws if there is no injector.
std::string preload_for_job();

}  // namespace cutriage::supervisor
