// The limits of a simulated GPU, which are those of compute capability 8.0.
#pragma once

#include <cuda.h>

namespace cudasim {

// 0 for a feature that it lacks.
int attribute_of(int gpu, CUdevice_attribute attribute);

bool can_launch(const CUlaunchConfig& shape);

}  // namespace cudasim
