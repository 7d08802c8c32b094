// CUDASIM_FAULT=function:n:action makes the nth call of a driver function go wrong. The action is
// `segv`, `hang`, or a CUresult to return.
#pragma once

#include <cuda.h>

namespace cudasim {

// Each driver function starts with this, and returns the result unless it is CUDA_SUCCESS.
[[gnu::visibility("hidden")]] CUresult enter(const char* function);

}  // namespace cudasim

// How the simulated CUPTI hears of each call. The real pair has a private channel too.
extern "C" void cudasim_observe_calls(void (*observer)(const char* function));
