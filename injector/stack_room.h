// Switches stacks when needed: recording takes kilobytes that a small thread or fiber may not have.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace cutriage::injector {

// Set the bounds of the calling thread's stack, and the memory that may serve as its spare stack.
void set_own_stack(std::uint64_t top, std::uint64_t size);
void set_spare_stack(std::span<std::byte> stack);

// Whether the address is on the calling thread's own stack, and far from its end.
bool has_stack_room(std::uint64_t address);

// In a forked child.
void release_shared_stack();

void run_with_stack_room(void (*work)(void*), void* argument);

// Runs `work` on the current stack if that is known to have room, and else on the thread's spare
// stack. Threads without a spare take turns on a shared stack. Signal-safe.
template <typename Work>
void with_stack_room(Work work) {
  run_with_stack_room([](void* argument) { (*static_cast<Work*>(argument))(); },
                      static_cast<void*>(&work));
}

}  // namespace cutriage::injector
