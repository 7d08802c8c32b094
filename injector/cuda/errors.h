// Records the CUDA calls that fail, and notices when the program gets past one.
#pragma once

#include <string_view>

#include "injector/cuda/invocation.h"

namespace cutriage::injector::cuda {

// After any outermost call, whatever its result.
void follow_errors(const Invocation& call);

// For an error that no hook saw. Only a sticky one is kept.
void add_driver_error(std::string_view function, int error, const void* caller);

// Once CUDA has started, so that our exit handler runs before its own.
void prepare_for_errors();

}  // namespace cutriage::injector::cuda
