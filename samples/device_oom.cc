// Adds layers to a model until the device has no room for the next one's activations.

#include "check_cuda.h"

namespace model {

[[gnu::noinline]] void* allocate_activations(std::size_t bytes) {
  void* activations = nullptr;
  check_cuda(cudaMalloc(&activations, bytes));
  return activations;
}

}  // namespace model

int main() {
  for (int layer = 1;; ++layer) {
    model::allocate_activations(std::size_t{300} << 20U);
    std::printf("layer %d fits\n", layer);
  }
}
