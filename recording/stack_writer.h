#pragma once

#include <cstdint>

#include "recording/stack_format.h"

namespace cutriage::recording {

// The id of the call site with this stack, or 0 if there is no room. Two threads that add one stack
// at once may get two ids. Lock-free and signal-safe.
std::uint32_t add_site(layout::SiteTable& table, const layout::Stack& stack);

}  // namespace cutriage::recording
