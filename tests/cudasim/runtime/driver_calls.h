// Like the real runtime, the simulated one reaches its driver only through dlopen and
// cuGetProcAddress.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#pragma GCC visibility push(hidden)
namespace cudasim {

// Starts the driver, and gives the thread its device's context.
cudaError_t prepare(bool with_context = true);
void* driver_function(const char* name);
// Keeps an error for cudaGetLastError. Since CUDA 10.1 the two APIs number their errors alike.
cudaError_t remember(unsigned result);

template <typename Function, typename... Arguments>
cudaError_t call(const char* name, Arguments... arguments) {
  if (const cudaError_t error = prepare()) return error;
  return remember(reinterpret_cast<Function*>(driver_function(name))(arguments...));
}

}  // namespace cudasim
#pragma GCC visibility pop

#define CALL(name, ...) cudasim::call<decltype(name)>(#name __VA_OPT__(, ) __VA_ARGS__)
#define CALL_V2(name, ...) cudasim::call<decltype(name##_v2)>(#name, __VA_ARGS__)
