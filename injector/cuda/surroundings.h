// Records the conditions under which a process first calls CUDA.
#pragma once

#include "lib/recording/format/process_format.h"

namespace cutriage::injector::cuda {

// Stores the environment as CUDA is about to read it, and which programs the process runs under.
void record_surroundings(recording::layout::ProcessFile& file);

}  // namespace cutriage::injector::cuda
