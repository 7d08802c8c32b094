#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "stacks/architecture.h"
#include "stacks/memory.h"

namespace cutriage::stacks {

// Walks the back chain or the frame pointers, for code that has no unwind tables. Fills
// `addresses` with the program counter and then return addresses, and returns how many. Where the
// compiler left frame pointers out, the walk may skip callers or end in addresses that are not
// code. Signal-safe.
std::size_t walk_frame_chain(const Registers& registers, const Memory& memory,
                             std::span<std::uint64_t> addresses);

}  // namespace cutriage::stacks
