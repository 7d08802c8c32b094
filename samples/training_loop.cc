// The skeleton of a training loop: copy a batch to the device, and wait for the step. It has no bug
// of its own, and fails only where the driver or a profiler does. Usage: training_loop [steps]

#include <string>
#include <vector>

#include "check_cuda.h"

namespace trainer {

[[gnu::noinline]] void copy_batch(void* device, const std::vector<float>& batch,
                                  cudaStream_t stream) {
  check_cuda(cudaMemcpyAsync(device, batch.data(), batch.size() * sizeof(float),
                             cudaMemcpyHostToDevice, stream));
}

[[gnu::noinline]] void finish_step(cudaStream_t stream) {
  check_cuda(cudaStreamSynchronize(stream));
}

}  // namespace trainer

int main(int count, char** arguments) {
  const int steps = count > 1 ? std::stoi(arguments[1]) : 10;
  const std::vector<float> batch(1024);
  void* device = nullptr;
  check_cuda(cudaMalloc(&device, batch.size() * sizeof(float)));
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreate(&stream));
  for (int step = 1; step <= steps; ++step) {
    trainer::copy_batch(device, batch, stream);
    trainer::finish_step(stream);
    std::printf("finished step %d\n", step);
    std::fflush(stdout);
  }
  check_cuda(cudaFree(device));
}
