// The simulated driver's memory: host memory that is touched only by copies.
#pragma once

#include <cuda.h>

namespace cudasim {

void free_all_on(CUdevice device);
// Whether it is host memory that the driver did not give out.
bool is_pageable(CUdeviceptr pointer);

}  // namespace cudasim
