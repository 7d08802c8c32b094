// The line that launches a kernel, at a cost that every launch can bear.
#pragma once

#include <cstdint>

#include "injector/cuda/invocation.h"

namespace cutriage::injector::cuda {

// The id of a call site, or 0. In Python it has the thread's frames; else the innermost few native
// ones. Call it during the launch's hook, and not under a lock.
std::uint32_t site_of_launch(const Invocation& call);

// In a forked child.
void forget_launch_sites();

}  // namespace cutriage::injector::cuda
