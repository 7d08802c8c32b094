// Walks the stack of a thread that is blocked in a system call. Without stopping the thread, only
// its program counter and its stack pointer are known.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "lib/stacks/frame_chain.h"

namespace cutriage::stacks {

// Like walk_frames(). If a frame needs the frame register, its value is searched for on the stack,
// and accepted only if the walk then reaches the thread's first function.
std::size_t walk_blocked_thread(std::uint64_t pc, std::uint64_t sp, const AddressSpace& space,
                                std::span<std::uint64_t> addresses);

}  // namespace cutriage::stacks
