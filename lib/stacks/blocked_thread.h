// Walks the stack of a thread that is blocked in the kernel. Without stopping it, only its program
// counter and its stack pointer can be had.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "lib/stacks/frame_chain.h"

namespace cutriage::stacks {

// As walk_frames() does. Where a frame needs the frame register, that is looked for on the stack,
// and a value is taken only if the walk then reaches the thread's first function.
std::size_t walk_blocked_thread(std::uint64_t pc, std::uint64_t sp, const AddressSpace& space,
                                std::span<std::uint64_t> addresses);

}  // namespace cutriage::stacks
