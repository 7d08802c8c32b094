// The simulated driver's streams and events, and the calls that put work on them or wait for it.
#pragma once

#include <cuda.h>

#include <optional>

#include "driver/work.h"

namespace cudasim {

// These two are the whole of a call of `function`. With no stream, the wait is for all.
CUresult submit(const char* function, CUstream stream, const Work& work);
CUresult synchronize(const char* function, std::optional<CUstream> stream);

}  // namespace cudasim
