// Locks a tracer's pages in memory, as far as RLIMIT_MEMLOCK allows. While an OOM victim is held,
// its memory is not freed, and whoever needs a new page waits. After two seconds Linux takes the
// victim's memory, stacks and all. So a tracer must already have every page that it will touch.
#pragma once

#include <cstddef>
#include <span>

namespace cutriage::supervisor::tracing {

// A later fork undoes this, since it makes private pages copy-on-write.
void keep_resident(std::span<std::byte> writable);

// As much as a snapshot needs, below the caller's frame.
void keep_stack_resident();

// The code of this program and of libc.
void keep_code_resident();

}  // namespace cutriage::supervisor::tracing
