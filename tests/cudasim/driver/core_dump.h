// GPU core dumps, in the format of NVIDIA's cudacoredump.h.
#pragma once

#include <cuda.h>

namespace cudasim {

// If the environment asks for it, writes a dump in which the launch's last thread has the
// exception that gives this error. Like the real driver, it then aborts.
void dump_core(CUresult error, const CUDA_KERNEL_NODE_PARAMS& launch);

}  // namespace cudasim
