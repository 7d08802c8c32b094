// The simulated runtime's memory.

#include "driver_calls.h"

namespace {

CUdeviceptr on_device(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }
CUdeviceptr* on_device(void** pointer) { return reinterpret_cast<CUdeviceptr*>(pointer); }

}  // namespace

extern "C" {

cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  return CALL_V2(cuMemAlloc, on_device(pointer), bytes);
}

cudaError_t cudaMallocPitch(void** pointer, std::size_t* pitch, std::size_t width,
                            std::size_t height) {
  *pitch = (width + 511) / 512 * 512;
  return cudaMalloc(pointer, *pitch * height);
}

cudaError_t cudaMallocAsync(void** pointer, std::size_t bytes, cudaStream_t /*stream*/) {
  return cudaMalloc(pointer, bytes);
}

cudaError_t cudaMallocManaged(void** pointer, std::size_t bytes, unsigned flags) {
  return CALL(cuMemAllocManaged, on_device(pointer), bytes, flags);
}

cudaError_t cudaHostAlloc(void** pointer, std::size_t bytes, unsigned flags) {
  return CALL(cuMemHostAlloc, pointer, bytes, flags);
}

cudaError_t cudaFree(void* pointer) {
  return pointer == nullptr ? cudasim::prepare() : CALL_V2(cuMemFree, on_device(pointer));
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t /*stream*/) { return cudaFree(pointer); }
cudaError_t cudaFreeHost(void* pointer) { return cudaFree(pointer); }

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t /*pool*/, cudaMemPoolAttr /*attribute*/,
                                    void* /*value*/) {
  return cudasim::prepare();
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return CALL_V2(cuMemGetInfo, free, total);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind /*kind*/,
                            cudaStream_t stream) {
  return CALL(cuMemcpyAsync, on_device(to), on_device(from), bytes, stream);
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  if (const cudaError_t error = cudaStreamSynchronize(nullptr)) return error;
  return cudaMemcpyAsync(to, from, bytes, kind, nullptr);
}

cudaError_t cudaMemsetAsync(void* /*to*/, int /*value*/, std::size_t /*bytes*/,
                            cudaStream_t /*stream*/) {
  return cudasim::prepare();
}
}
