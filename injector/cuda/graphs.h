// Knows which kernels each executable graph runs. The driver is asked for a graph's nodes when the
// job instantiates or updates it, so that a launch only looks up an id.
#pragma once

#include <cstdint>

#include "injector/cuda/invocation.h"

namespace cutriage::injector::cuda {

// After a call that makes, changes or destroys an executable graph.
void follow_graphs(const Invocation& call);

// The id in the recording, which is unknown_graph for one that was not seen being made.
std::uint32_t graph_id(std::uint64_t handle);

void forget_graphs();

}  // namespace cutriage::injector::cuda
