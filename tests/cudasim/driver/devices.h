// Devices as a process numbers them, and their primary contexts, which are the only ones.
#pragma once

#include <cuda.h>

namespace cudasim {

// As the machine numbers them.
int gpu_of(CUdevice device);
// Of the thread's context.
CUdevice current_device();
CUcontext context_of(CUdevice device);

}  // namespace cudasim
