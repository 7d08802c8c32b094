// Knows which kernels each executable graph runs. The driver is asked for a graph's nodes when the
// job instantiates or updates it, so that a launch only looks up an id.
#pragma once

#include <cstdint>

#include "injector/cuda/invocation.h"

namespace cutriage::injector::cuda {

// After a call that makes, changes or destroys an executable graph.
void follow_graphs(const Invocation& call);

// The graph's id in the recording; unknown_graph if its instantiation was not seen.
std::uint32_t graph_id(std::uint64_t handle);

void forget_graphs();

}  // namespace cutriage::injector::cuda
