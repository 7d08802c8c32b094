#include "libraries/handle.h"

#include <cuda.h>

#include <map>
#include <mutex>

namespace cudasim {
namespace {

CUkernel kernel_named(const std::string& name) {
  static auto* kernels = new std::map<std::string, CUkernel>;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  CUkernel& kernel = (*kernels)[name];
  if (kernel != nullptr) return kernel;
  const std::string code = ".visible .entry " + name + "() { ret; }";
  CUlibrary library = nullptr;
  if (cuLibraryLoadData(&library, code.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0) ==
      CUDA_SUCCESS) {
    cuLibraryEnumerateKernels(&kernel, 1, library);
  }
  return kernel;
}

}  // namespace

Handle* create_handle() {
  CUdeviceptr memory = 0;
  return cuMemAlloc_v2(&memory, std::size_t{2} << 20U) == CUDA_SUCCESS ? new Handle{nullptr, memory}
                                                                       : nullptr;
}

void destroy_handle(Handle* handle) {
  cuMemFree_v2(handle->memory);
  delete handle;
}

bool launch(const std::string& kernel, CUstream stream) {
  auto* function = reinterpret_cast<CUfunction>(kernel_named(kernel));
  return cuLaunchKernel(function, 1, 1, 1, 128, 1, 1, 0, stream, nullptr, nullptr) == CUDA_SUCCESS;
}

}  // namespace cudasim
