// The live blocks of CUDA memory, and their sums by call site and by device.
#pragma once

#include <cstdint>
#include <optional>

#include "injector/cuda/invocation.h"
#include "lib/recording/format/cuda_format.h"

namespace cutriage::injector::cuda {

// Removes a block before the real free, after which another thread may get its address at once.
void begin_free(Invocation& call);

// After any outermost call, whatever its result.
void follow_blocks(const Invocation& call);

// What the call asked for, in bytes.
std::uint64_t size_of(const Invocation& call);

struct Destination {
  recording::MemoryKind kind;
  std::uint8_t device;
};
Destination destination_of(const Invocation& allocation);

// These two search all blocks, and need the state lock. None for memory that is not a GPU's.
std::optional<std::uint8_t> device_holding(std::uint64_t pointer);
// Counts the blocks that hold a tensor as part of a CUDA graph's private pool, until they are
// freed.
void give_to_graphs(std::uint64_t pointer, std::uint64_t bytes);

void keep_holdings_at_oom();
void describe_pointer(std::uint64_t pointer, recording::layout::ErrorDetail& detail);
void forget_blocks();

}  // namespace cutriage::injector::cuda
