// Somebody else's preload that wraps cudaMalloc, as tools that share a GPU do.

#include <dlfcn.h>

#include <cstddef>
#include <cstdio>

extern "C" int cudaMalloc(void** pointer, std::size_t bytes) {
  std::printf("the other preload saw %zu bytes\n", bytes);
  return reinterpret_cast<decltype(&cudaMalloc)>(dlsym(RTLD_NEXT, "cudaMalloc"))(pointer, bytes);
}
