// Kernels with the usual bugs. Usage: kernel_faults address|assert|half|none

#include <cuda_fp16.h>

#include <cassert>
#include <string>

#include "check_cuda.h"

__global__ void clear(float* values) { values[threadIdx.x] = 0; }

template <typename T>
__global__ void scatter(T* values, long index) {
  values[index] = T(1.0F);
}

__global__ void check_label(int label, int classes) { assert(label < classes); }

[[gnu::noinline]] void finish_step() { check_cuda(cudaDeviceSynchronize()); }

int main(int count, char** arguments) {
  const std::string bug = count > 1 ? arguments[1] : "none";
  constexpr long far_away = 1L << 40U;
  float* values = nullptr;
  check_cuda(cudaMalloc(&values, 4096));
  scatter<<<1, 1>>>(values, 0);
  finish_step();

  clear<<<1, 32>>>(values);
  if (bug == "address") scatter<<<1, 1>>>(values, far_away);
  if (bug == "half") scatter<<<1, 1>>>(reinterpret_cast<__half*>(values), far_away);
  if (bug == "assert") check_label<<<1, 1>>>(10, 10);
  check_cuda(cudaGetLastError());
  finish_step();
}
