// The simulated runtime's start, devices and errors.

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <string>
#include <tuple>
#include <utility>

#include "errors.h"
#include "machine.h"
#include "runtime/driver_calls.h"
#include "runtime/forward.h"

namespace cudasim {
namespace {

// A release from the future asks for functions of the future.
const int asked_version = release > 13000 ? release : 12090;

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

void* driver_function(const char* name, int version) {
  void* function = nullptr;
  look_up(name, &function, version != 0 ? version : asked_version, 0, nullptr);
  return function;
}

int Forward::operator()(const std::array<std::uintptr_t, 11>& words) {
  if (const cudaError_t error = prepare()) return error;
  if (function == nullptr) {
    function = driver_function(
        name != nullptr ? name : ("cu" + std::string(own_name).substr(4)).c_str(), version);
  }
  return remember(std::apply(
      [&](auto... each) {
        return reinterpret_cast<unsigned (*)(decltype(each)...)>(function.load())(each...);
      },
      words));
}

cudaError_t prepare(bool with_context) {
  static const cudaError_t status = load_driver();
  if (status != cudaSuccess) return remember(status);
  if (unloading) return cudaErrorCudartUnloading;
  return !with_context || bound_device == wanted_device ? cudaSuccess : bind(wanted_device);
}

cudaError_t remember(unsigned result) {
  if (result != 0 && result != cudaErrorNotReady) last_error = static_cast<cudaError_t>(result);
  return static_cast<cudaError_t>(result);
}

}  // namespace cudasim

extern "C" {

cudaError_t cudaGetDeviceCount(int* count) { return ASK(cuDeviceGetCount, count); }

cudaError_t cudaSetDevice(int device) {
  if (const cudaError_t error = cudasim::prepare(false)) return error;
  return cudasim::bind(device);
}

cudaError_t cudaGetDevice(int* device) {
  *device = cudasim::wanted_device;
  return cudasim::prepare(false);
}

cudaError_t cudaDeviceReset() { return CALL_V2(cuDevicePrimaryCtxReset, cudasim::wanted_device); }

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                             unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* status) {
  if (const cudaError_t error = cudasim::prepare(false)) return error;
  *function = cudasim::driver_function(name, static_cast<int>(version));
  if (status != nullptr)
    *status = static_cast<cudaDriverEntryPointQueryResult>(*function == nullptr);
  return cudaSuccess;
}

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* status) {
  return cudaGetDriverEntryPointByVersion(name, function, 0, flags, status);
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  *version = cudasim::release;
  return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = cudasim::driver_version;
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
  const cudasim::Error* known = cudasim::error_numbered(error);
  return known != nullptr ? known->text : "unrecognized error code";
}

const char* cudaGetErrorName(cudaError_t error) {
  const cudasim::Error* known = cudasim::error_numbered(error);
  return known != nullptr ? known->in_runtime : "unrecognized error code";
}
}
