// Follows the tensors in TensorFlow's BFC allocators for GPUs. All keep errno.
#pragma once

#include <cstdint>
#include <optional>

namespace cutriage::injector::tensors {

// None for an allocator of host memory, and if tensors are not followed. An allocator becomes known
// by a `block` that it has just given out, which may otherwise be null.
std::optional<std::uint8_t> device_of_bfc(const void* allocator, const void* block);

void note_bfc_allocation(std::uint8_t device, const void* block, std::uint64_t bytes);
void note_bfc_free(std::uint8_t device, const void* block);
void note_bfc_refusal(std::uint8_t device, std::uint64_t bytes);

}  // namespace cutriage::injector::tensors
