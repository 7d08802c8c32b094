// Makes each wrapped call once, and prints what came of it. Each simulated runtime is its own
// library, so the version tells which one this plugin was linked to.

#include <cuda_runtime_api.h>

#include <cerrno>
#include <cstdio>

extern "C" void run() {
  int version = 0;
  cudaRuntimeGetVersion(&version);
  void* device = nullptr;
  const int allocated = cudaMalloc(&device, 4096);
  errno = EDOM;
  const int copied =
      cudaMemcpyAsync(device, &version, sizeof(version), cudaMemcpyHostToDevice, nullptr);
  const int synchronized = cudaStreamSynchronize(nullptr);
  const int errno_after = errno;
  const int on_device = allocated == 0 ? *static_cast<const int*>(device) : 0;
  std::printf("runtime %d: %d %d %d %d, errno %d\n", on_device, allocated, copied, synchronized,
              cudaFree(device), errno_after);
}
