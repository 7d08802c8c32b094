// Follows the tensors in PyTorch's GPU pool. The pool calls these with its own lock held, so none
// of them waits for anything but our state lock. All keep errno.
#pragma once

#include <cstdint>

#include "injector/tensors/holders.h"

namespace cutriage::injector::tensors {

void note_allocation(const PoolEvent& block, const void* caller);
void note_free(const PoolEvent& block);
void note_oom(const PoolEvent& request);

// An operation has added a node of that number to the autograd graph.
void note_new_node(std::uint64_t number);
// The calling thread is about to run a torch::autograd::Node.
void note_running_node(const void* node);

// For a thread with no Python frames: the line that it runs backward for, or 0.
std::uint32_t site_of_autograd();

}  // namespace cutriage::injector::tensors
