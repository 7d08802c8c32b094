// Like the real runtime, the simulated one reaches its driver only through dlopen and
// cuGetProcAddress.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#pragma GCC visibility push(hidden)
namespace cudasim {

// Like CUDART_VERSION. It is all that differs between the simulated runtimes.
extern const int release;

// Starts the driver, and gives the thread its device's context.
cudaError_t prepare(bool with_context = true);
// With no version, as the runtime itself wants it.
void* driver_function(const char* name, int version = 0);
// Keeps an error for cudaGetLastError. Since CUDA 10.1 the two APIs number their errors alike.
cudaError_t remember(unsigned result);

// Each place of a call has a type of its own, and looks its function up once.
template <typename Function, typename Place, typename... Arguments>
cudaError_t call(Place /*place*/, bool with_context, const char* name, Arguments... arguments) {
  if (const cudaError_t error = prepare(with_context)) return error;
  static auto* const function = reinterpret_cast<Function*>(driver_function(name));
  return remember(function(arguments...));
}

}  // namespace cudasim
#pragma GCC visibility pop

#define CALL(name, ...) cudasim::call<decltype(name)>([] {}, true, #name, __VA_ARGS__)
#define CALL_V2(name, ...) cudasim::call<decltype(name##_v2)>([] {}, true, #name, __VA_ARGS__)
// These make no context.
#define ASK(name, ...) cudasim::call<decltype(name)>([] {}, false, #name, __VA_ARGS__)
#define ASK_V2(name, ...) cudasim::call<decltype(name##_v2)>([] {}, false, #name, __VA_ARGS__)
