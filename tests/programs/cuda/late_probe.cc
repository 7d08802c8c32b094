// A plugin that asks whether CUDA is there, through weak references.

#include <cstdio>

extern "C" {
[[gnu::weak]] int cuInit(unsigned flags);
[[gnu::weak]] int cudaGetDeviceCount(int* count);
[[gnu::weak]] int cuptiFinalize();

void run() {
  std::printf("%d %d %d\n", cuInit != nullptr, cudaGetDeviceCount != nullptr,
              cuptiFinalize != nullptr);
}
}
