// What nvcc's generated code calls, as the toolkit's crt/ headers declare it.

#include <mutex>
#include <unordered_map>

#include "driver_calls.h"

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
  if (name == nullptr) return cudasim::remember(cudaErrorInvalidValue);
  CUfunction function = nullptr;
  if (const cudaError_t error = CALL(cuModuleGetFunction, &function, nullptr, name)) return error;
  return CALL(cuLaunchKernel, function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
              static_cast<unsigned>(shared), stream, arguments, nullptr);
}

const char* name_of(const void* stub) {
  const std::scoped_lock lock(kernels().mutex);
  return kernels().names[stub];
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, misc-use-internal-linkage)
extern "C" {

void* __cudaRegisterFatBinary(void* binary) { return binary; }
void __cudaRegisterFatBinaryEnd(void** /*binary*/) {}
void __cudaUnregisterFatBinary(void** /*binary*/) {}
void __cudaRegisterVar() {}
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
}
// NOLINTEND(bugprone-reserved-identifier, misc-use-internal-linkage)
