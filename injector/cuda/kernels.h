// Knows kernels by their handles, from the calls that give them names. A name goes into the
// recording at the kernel's first launch, since a framework registers tens of thousands.
#pragma once

#include <cstdint>

#include "injector/cuda/invocation.h"

namespace cutriage::injector::cuda {

// After a call that registers, names or aliases a kernel.
void learn_kernel(const Invocation& call);

// The id in the recording, or 0 if the name is not known. `name` is for a handle that has none yet.
std::uint32_t kernel_id(std::uint64_t handle, const char* name = nullptr);

void forget_kernels();

}  // namespace cutriage::injector::cuda
