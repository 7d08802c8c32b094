// Recording takes some kilobytes of stack, which a small thread or a fiber may not have to spare.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace cutriage::injector {

// Tells, for the calling thread, where its stack ends and what memory may stand in for it.
void set_own_stack(std::uint64_t top, std::uint64_t size);
void set_spare_stack(std::span<std::byte> stack);

// Whether the address is on the calling thread's own stack, and far from its end.
bool has_stack_room(std::uint64_t address);

// In a forked child.
void release_shared_stack();

void run_with_stack_room(void (*work)(void*), void* argument);

// Runs `work` where it is if the thread is known to have room there, and else on its spare stack,
// or on one that the threads without a spare take turns at.
// Signal-safe.
template <typename Work>
void with_stack_room(Work work) {
  run_with_stack_room([](void* argument) { (*static_cast<Work*>(argument))(); },
                      static_cast<void*>(&work));
}

}  // namespace cutriage::injector
