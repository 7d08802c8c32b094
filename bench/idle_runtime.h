// Functions of the CUDA runtime that do nothing, so that all of a call's time is the hook's.
#pragma once

#include <cstddef>

struct Extent {
  unsigned x, y, z;
};

extern "C" {
void __cudaRegisterFunction(void* binary, const char* kernel, char* device_function,
                            const char* name, int limit, void* thread, void* block,
                            void* block_size, void* grid_size, int* warp_size);
int cudaLaunchKernel(const void* kernel, Extent grid, Extent block, void** arguments,
                     std::size_t shared, void* stream);
int cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, int kind, void* stream);
}
