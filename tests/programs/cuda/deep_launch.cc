// A plugin that launches one kernel in the driver, and exits if it fails.

#include <cuda.h>

#include <cstdlib>

extern "C" void run() {
  CUfunction kernel = nullptr;
  cuModuleGetFunction(&kernel, nullptr, "_Z6hiddenv");
  cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr);
  if (cuCtxSynchronize() != CUDA_SUCCESS) std::exit(1);
}
