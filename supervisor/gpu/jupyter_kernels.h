// Tells which of a GPU's holders are this user's Jupyter kernels, and which of those are idle.
#pragma once

#include <vector>

#include "lib/recording/store/gpu_samples.h"

namespace cutriage::supervisor {

// For holders that have been identified. Takes 100 ms if a Jupyter kernel may be idle.
void recognize_jupyter_kernels(std::vector<recording::Gpu>& gpus);

}  // namespace cutriage::supervisor
