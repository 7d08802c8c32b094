// What PyTorch's libraries tell about the calling thread. A release that lacks a function, or whose
// layout is not known, gets the answer that claims least.
#pragma once

#include <cstdint>
#include <optional>

namespace cutriage::injector::tensors {

// Call it before the others.
void find_torch_functions();

// None if PyTorch does not say.
std::optional<bool> is_in_backward();

// The number that at::sequence_number gave to a torch::autograd::Node.
std::optional<std::uint64_t> number_of_node(const void* node);

// Whether the allocation that returns to `caller` is a workspace of cuBLAS. Walks the native stack.
bool is_workspace(const void* caller);

}  // namespace cutriage::injector::tensors
