// While an OOM victim is held, its memory is not freed. Whoever needs a new page then waits, until
// after two seconds the kernel takes the victim's memory, stacks and all. So a tracer must have
// every page that it will touch. Locking is best effort, since users may lock little.
#pragma once

#include <cstddef>
#include <span>

namespace cutriage::supervisor::tracing {

// A later fork undoes it for private pages.
void keep_resident(std::span<std::byte> writable);

// As much as a snapshot needs, below the caller's frame.
void keep_stack_resident();

// This program's and libc's.
void keep_code_resident();

}  // namespace cutriage::supervisor::tracing
