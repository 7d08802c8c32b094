// A plugin that moves on to the next device. It asks through a call that is not wrapped, so it sees
// no change if the wrapped one has gone to another copy of the runtime.

#include <cuda_runtime_api.h>

#include <cstdio>

extern "C" cudaError_t cudaGetDevice(int* device);

extern "C" void run() {
  int device = 0;
  cudaGetDevice(&device);
  cudaSetDevice(device + 1);
  cudaGetDevice(&device);
  std::printf("%d\n", device);
}
