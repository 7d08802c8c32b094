// Wrappers for functions that the job has asked for by name, and so calls through a pointer.
#pragma once

#include "injector/cuda/invocation.h"

namespace cutriage::injector::cuda {

// A function that records the call and passes it on to `real`; or `real` itself, if it is ours
// already or too many libraries have this function.
void* stand_in_for(const Function& function, void* real);

// After cuGetProcAddress or cudaGetDriverEntryPoint has succeeded.
void swap_entry_point(const Invocation& call);

}  // namespace cutriage::injector::cuda
