// The simulated runtime's kernels, with what nvcc's generated code calls, as the toolkit's crt/
// headers declare it.

#include <mutex>
#include <unordered_map>

#include "runtime/driver_calls.h"

namespace {

struct Kernels {
  std::mutex mutex;
  std::unordered_map<const void*, const char*> names;
};

Kernels& kernels() {
  static auto* only = new Kernels;
  return *only;
}

struct Configuration {
  dim3 grid;
  dim3 block;
  std::size_t shared;
  cudaStream_t stream;
};

thread_local Configuration pushed;

cudaError_t launch(const char* name, dim3 grid, dim3 block, void** arguments, std::size_t shared,
                   cudaStream_t stream) {
  if (name == nullptr) return cudasim::remember(cudaErrorInvalidDeviceFunction);
  CUfunction function = nullptr;
  if (const cudaError_t error = CALL(cuModuleGetFunction, &function, nullptr, name)) return error;
  const cudaError_t error =
      CALL(cuLaunchKernel, function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
           static_cast<unsigned>(shared), stream, arguments, nullptr);
  // The driver has no error of its own for a shape that it refuses.
  return error == cudaErrorInvalidValue ? cudasim::remember(cudaErrorInvalidConfiguration) : error;
}

const char* name_of(const void* stub) {
  const std::scoped_lock lock(kernels().mutex);
  return kernels().names[stub];
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, misc-use-internal-linkage)
extern "C" {

void* __cudaRegisterFatBinary(void* binary) { return binary; }
char __cudaInitModule(void** /*binary*/) { return 1; }

void __cudaRegisterFunction(void** /*binary*/, const char* stub, char* /*symbol*/, const char* name,
                            int /*limit*/, void* /*thread*/, void* /*block*/, void* /*block_size*/,
                            void* /*grid_size*/, int* /*warp_size*/) {
  const std::scoped_lock lock(kernels().mutex);
  kernels().names[stub] = name;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, std::size_t shared,
                                     cudaStream_t stream) {
  pushed = {grid, block, shared, stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, std::size_t* shared,
                                       cudaStream_t* stream) {
  *grid = pushed.grid;
  *block = pushed.block;
  *shared = pushed.shared;
  *stream = pushed.stream;
  return cudaSuccess;
}

// A kernel's handle is its name.
cudaError_t __cudaGetKernel(const char** kernel, const void* stub) {
  *kernel = name_of(stub);
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const char* kernel, dim3 grid, dim3 block, void** arguments,
                               std::size_t shared, cudaStream_t stream) {
  return launch(kernel, grid, block, arguments, shared, stream);
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                             std::size_t shared, cudaStream_t stream) {
  return launch(name_of(kernel), grid, block, arguments, shared, stream);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel,
                                void** arguments) {
  return launch(name_of(kernel), config->gridDim, config->blockDim, arguments,
                config->dynamicSmemBytes, config->stream);
}

cudaError_t cudaGetFuncBySymbol(CUfunction* function, const void* kernel) {
  const char* name = name_of(kernel);
  return name != nullptr ? CALL(cuModuleGetFunction, function, nullptr, name)
                         : cudasim::remember(cudaErrorInvalidDeviceFunction);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* /*kernel*/) {
  const auto value_of = [](CUfunction_attribute attribute) {
    int value = 0;
    CALL(cuFuncGetAttribute, &value, attribute, nullptr);
    return value;
  };
  *attributes = {
      .maxThreadsPerBlock = value_of(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
      .numRegs = value_of(CU_FUNC_ATTRIBUTE_NUM_REGS),
      .ptxVersion = value_of(CU_FUNC_ATTRIBUTE_PTX_VERSION),
      .binaryVersion = value_of(CU_FUNC_ATTRIBUTE_BINARY_VERSION),
      .maxDynamicSharedSizeBytes = value_of(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)};
  return cudasim::prepare();
}
}
// NOLINTEND(bugprone-reserved-identifier, misc-use-internal-linkage)
