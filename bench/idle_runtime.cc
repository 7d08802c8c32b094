#include "idle_runtime.h"

void __cudaRegisterFunction(void*, const char*, char*, const char*, int, void*, void*, void*, void*,
                            int*) {}
int cudaLaunchKernel(const void*, Extent, Extent, void**, std::size_t, void*) { return 0; }
int cudaMemcpyAsync(void*, const void*, std::size_t, int, void*) { return 0; }
