// Maps kernel handles to names, from the calls that register or look up kernels. A name goes into
// the recording only at the kernel's first launch, since a framework registers tens of thousands.
#pragma once

#include <cstdint>

#include "injector/cuda/invocation.h"
#include "injector/cuda/questions.h"

namespace cutriage::injector::cuda {

// After a call that registers, names or aliases a kernel.
void learn_kernel(const Invocation& call);
// After a call that enumerates the kernels of a library or a module.
void learn_listed_kernels(const Invocation& call);

// The id in the recording, or 0 if the name is not known. `name` is for a handle that has none yet.
std::uint32_t kernel_id(std::uint64_t handle, const char* name = nullptr);
// The same, but with no lock or call, and so 0 unless it was launched of late.
std::uint32_t recent_kernel_id(std::uint64_t handle);
// The same for the handle in a node of a graph.
std::uint32_t node_kernel_id(std::uint64_t handle, HandleKind kind);

void forget_kernels();

}  // namespace cutriage::injector::cuda
