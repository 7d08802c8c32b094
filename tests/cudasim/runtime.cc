// A simulated libcudart. Like the real one, it reaches its driver only through dlopen and
// cuGetProcAddress.

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

namespace {

struct Driver {
  decltype(&cuGetProcAddress_v2) look_up = nullptr;
  cudaError_t status = cudaErrorInsufficientDriver;

  template <typename Function>
  Function* find(const char* name) const {
    void* function = nullptr;
    look_up(name, &function, CUDASIM_VERSION, 0, nullptr);
    return reinterpret_cast<Function*>(function);
  }
};

// Since CUDA 10.1 the two APIs number their errors alike.
cudaError_t translate(CUresult result) { return static_cast<cudaError_t>(result); }

Driver load_driver() {
  Driver driver;
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  if (library == nullptr) return driver;
  driver.look_up =
      reinterpret_cast<decltype(driver.look_up)>(dlsym(library, "cuGetProcAddress_v2"));
  driver.look_up = driver.find<decltype(cuGetProcAddress_v2)>("cuGetProcAddress");
  driver.status = translate(driver.find<decltype(cuInit)>("cuInit")(0));
  return driver;
}

const Driver& driver() {
  static const Driver loaded = load_driver();
  return loaded;
}

template <typename Function, typename... Arguments>
cudaError_t call(const char* name, Arguments... arguments) {
  if (driver().status != cudaSuccess) return driver().status;
  return translate(driver().find<Function>(name)(arguments...));
}

CUdeviceptr on_device(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

}  // namespace

cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  return call<decltype(cuMemAlloc_v2)>("cuMemAlloc", reinterpret_cast<CUdeviceptr*>(pointer),
                                       bytes);
}

cudaError_t cudaFree(void* pointer) {
  return pointer == nullptr ? driver().status
                            : call<decltype(cuMemFree_v2)>("cuMemFree", on_device(pointer));
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return call<decltype(cuMemGetInfo_v2)>("cuMemGetInfo", free, total);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind /*kind*/,
                            cudaStream_t stream) {
  return call<decltype(cuMemcpyAsync)>("cuMemcpyAsync", on_device(to), on_device(from), bytes,
                                       stream);
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return call<decltype(cuStreamCreate)>("cuStreamCreate", stream, 0U);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call<decltype(cuStreamSynchronize)>("cuStreamSynchronize", stream);
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  *version = CUDASIM_VERSION;
  return cudaSuccess;
}

const char* cudaGetErrorString(cudaError_t error) {
  switch (error) {
    case cudaSuccess:
      return "no error";
    case cudaErrorInvalidValue:
      return "invalid argument";
    case cudaErrorMemoryAllocation:
      return "out of memory";
    case cudaErrorInsufficientDriver:
      return "CUDA driver version is insufficient for CUDA runtime version";
    case cudaErrorNoDevice:
      return "no CUDA-capable device is detected";
    case cudaErrorIllegalAddress:
      return "an illegal memory access was encountered";
    default:
      return "unrecognized error code";
  }
}
