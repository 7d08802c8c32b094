// Keeps each stream's latest launches, and how many of them are known to have finished cleanly.
#pragma once

#include <cstdint>

#include "injector/cuda/invocation.h"

namespace cutriage::injector::cuda {

// After any outermost call, whatever its result.
void follow_streams(const Invocation& call);

// For a launch that no hook saw.
void add_launch(std::uint64_t stream, std::uint32_t kernel, std::uint32_t correlation);

// After a sticky error. A reset and new work must not erase the kernels that may have caused it.
void freeze_streams();

void forget_streams();

}  // namespace cutriage::injector::cuda
