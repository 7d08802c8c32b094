// What every function of the simulated driver goes through.
//
// CUDASIM_FAULT=function:n:action makes the nth call of a function go wrong. The action is `segv`,
// `hang`, or a CUresult to return.
#pragma once

#include <cuda.h>

#include <cstdint>

namespace cudasim {

// Like cuLaunchKernel_params.
struct LaunchParameters {
  CUfunction kernel;
  unsigned shape[7];  // NOLINT(modernize-avoid-c-arrays)
  CUstream stream;
};

struct Observer {
  void (*entered)(const char* function);
  void (*failed)(const char* function, CUresult result);
  void (*launched)(const LaunchParameters& launch, const char* name, std::uint32_t number);
  void (*finished)(std::uint32_t number);
};

#pragma GCC visibility push(hidden)

// Each driver function starts with this, and returns the result unless it is CUDA_SUCCESS.
CUresult enter(const char* function);
// Logs the error, and returns it.
CUresult fail(const char* function, CUresult result);
// From now on every call fails with this.
void poison(CUresult result);
const Observer* observer();

#pragma GCC visibility pop

}  // namespace cudasim

// How the simulated CUPTI hears of each call. The real pair has a private channel too.
extern "C" void cudasim_observe_calls(const cudasim::Observer* observer);
