// The simulated runtime's memory, and its other calls whose parameters are not the driver's.

#include <array>

#include "runtime/driver_calls.h"

namespace {

CUdeviceptr on_device(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

}  // namespace

// NOLINTBEGIN(misc-use-internal-linkage)
extern "C" {

// The driver refuses no bytes. The runtime does not, and PyTorch without its cache relies on that.
cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  if (bytes != 0) return CALL_V2(cuMemAlloc, reinterpret_cast<CUdeviceptr*>(pointer), bytes);
  *pointer = nullptr;
  return cudasim::prepare();
}

cudaError_t cudaMallocPitch(void** pointer, std::size_t* pitch, std::size_t width,
                            std::size_t height) {
  *pitch = (width + 511) / 512 * 512;
  return cudaMalloc(pointer, *pitch * height);
}

cudaError_t cudaFree(void* pointer) {
  return pointer == nullptr ? cudasim::prepare() : CALL_V2(cuMemFree, on_device(pointer));
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind /*kind*/,
                            cudaStream_t stream) {
  return CALL(cuMemcpyAsync, on_device(to), on_device(from), bytes, stream);
}

cudaError_t cudaMemcpyPeerAsync(void* to, int /*to_device*/, const void* from, int /*from_device*/,
                                std::size_t bytes, cudaStream_t stream) {
  return CALL(cuMemcpyAsync, on_device(to), on_device(from), bytes, stream);
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  if (const cudaError_t error = cudasim::prepare()) return error;
  *attributes = {.device = -2};
  bool is_managed = false;
  std::array wanted{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                    CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_HOST_POINTER,
                    CU_POINTER_ATTRIBUTE_IS_MANAGED};
  std::array<void*, wanted.size()> places{
      &attributes->type, &attributes->device, static_cast<void*>(&attributes->devicePointer),
      static_cast<void*>(&attributes->hostPointer), &is_managed};
  const cudaError_t result = CALL(cuPointerGetAttributes, unsigned{wanted.size()}, wanted.data(),
                                  places.data(), on_device(pointer));
  if (is_managed) attributes->type = cudaMemoryTypeManaged;
  return result;
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return CALL(cuStreamCreate, stream, 0U); }
}
// NOLINTEND(misc-use-internal-linkage)
