// The simulated runtime's start, devices and errors.

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <utility>

#include "driver_calls.h"

namespace cudasim {
namespace {

// A release from the future asks for functions of the future.
constexpr int own_version = CUDASIM_VERSION;
constexpr int asked_version = own_version > 13000 ? own_version : 12090;

decltype(&cuGetProcAddress_v2) look_up = nullptr;
std::atomic<bool> unloading = false;
thread_local int wanted_device = 0;
thread_local int bound_device = -1;
thread_local cudaError_t last_error = cudaSuccess;

template <typename Function>
Function* find(const char* name) {
  return reinterpret_cast<Function*>(driver_function(name));
}

cudaError_t load_driver() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  if (library == nullptr) return cudaErrorInsufficientDriver;
  look_up = reinterpret_cast<decltype(look_up)>(dlsym(library, "cuGetProcAddress_v2"));
  look_up = find<decltype(cuGetProcAddress_v2)>("cuGetProcAddress");
  std::atexit([] { unloading = true; });
  return static_cast<cudaError_t>(find<decltype(cuInit)>("cuInit")(0));
}

cudaError_t bind(int device) {
  CUcontext context = nullptr;
  const auto retain = find<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain");
  if (const CUresult error = retain(&context, device)) return remember(error);
  bound_device = wanted_device = device;
  return remember(find<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent")(context));
}

}  // namespace

void* driver_function(const char* name) {
  void* function = nullptr;
  look_up(name, &function, asked_version, 0, nullptr);
  return function;
}

cudaError_t prepare(bool with_context) {
  static const cudaError_t status = load_driver();
  if (status != cudaSuccess) return remember(status);
  if (unloading) return cudaErrorCudartUnloading;
  return !with_context || bound_device == wanted_device ? cudaSuccess : bind(wanted_device);
}

cudaError_t remember(unsigned result) {
  if (result != 0) last_error = static_cast<cudaError_t>(result);
  return static_cast<cudaError_t>(result);
}

}  // namespace cudasim

extern "C" {

cudaError_t cudaGetDeviceCount(int* count) {
  if (const cudaError_t error = cudasim::prepare(false)) return error;
  return cudasim::remember(cudasim::find<decltype(cuDeviceGetCount)>("cuDeviceGetCount")(count));
}

cudaError_t cudaSetDevice(int device) {
  if (const cudaError_t error = cudasim::prepare(false)) return error;
  return cudasim::bind(device);
}

cudaError_t cudaGetDevice(int* device) {
  *device = cudasim::wanted_device;
  return cudasim::prepare(false);
}

cudaError_t cudaDeviceReset() { return CALL_V2(cuDevicePrimaryCtxReset, cudasim::wanted_device); }

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function,
                                             unsigned /*version*/, unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* status) {
  if (const cudaError_t error = cudasim::prepare(false)) return error;
  *function = cudasim::driver_function(name);
  if (status != nullptr)
    *status = static_cast<cudaDriverEntryPointQueryResult>(*function == nullptr);
  return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  *version = CUDASIM_VERSION;
  return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = 13000;
  return cudaSuccess;
}

cudaError_t cudaProfilerStart() { return cudasim::prepare(); }
cudaError_t cudaProfilerStop() { return cudasim::prepare(); }

cudaError_t cudaPeekAtLastError() { return cudasim::last_error; }

cudaError_t cudaGetLastError() {
  const bool sticky = cudasim::last_error >= cudaErrorIllegalAddress && cudasim::last_error < 720;
  return sticky ? cudasim::last_error : std::exchange(cudasim::last_error, cudaSuccess);
}

const char* cudaGetErrorString(cudaError_t error) {
  switch (error) {
    case cudaSuccess:
      return "no error";
    case cudaErrorInvalidValue:
      return "invalid argument";
    case cudaErrorMemoryAllocation:
      return "out of memory";
    case cudaErrorCudartUnloading:
      return "driver shutting down";
    case cudaErrorInsufficientDriver:
      return "CUDA driver version is insufficient for CUDA runtime version";
    case cudaErrorNoDevice:
      return "no CUDA-capable device is detected";
    case cudaErrorInvalidDevice:
      return "invalid device ordinal";
    case cudaErrorIllegalAddress:
      return "an illegal memory access was encountered";
    case cudaErrorAssert:
      return "device-side assert triggered";
    case cudaErrorNotSupported:
      return "operation not supported";
    default:
      return "unrecognized error code";
  }
}

const char* cudaGetErrorName(cudaError_t error) {
  if (error == cudaErrorIllegalAddress) return "cudaErrorIllegalAddress";
  return error == cudaErrorMemoryAllocation ? "cudaErrorMemoryAllocation" : "cudaError";
}
}
