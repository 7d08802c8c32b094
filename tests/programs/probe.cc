// Asks whether CUDA is there, in the two ways that programs do.

#include <dlfcn.h>

#include <cstddef>
#include <cstdio>

extern "C" [[gnu::weak]] int cudaMalloc(void** pointer, std::size_t bytes);

int main() {
  std::printf("weak: %s\n", cudaMalloc != nullptr ? "yes" : "no");
  std::printf("dlsym: %s\n", dlsym(RTLD_DEFAULT, "cudaMalloc") != nullptr ? "yes" : "no");
}
