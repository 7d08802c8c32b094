// Reads Python str objects.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "lib/stacks/memory.h"
#include "lib/stacks/python/layout.h"

namespace cutriage::stacks::python {

// The text as UTF-8, in `buffer`. A text that does not fit becomes "..." and its end, which matters
// most in a path. Empty if it cannot be read.
std::string_view read_string(const Memory& memory, const Layout& layout, std::uint64_t object,
                             std::span<char> buffer);

}  // namespace cutriage::stacks::python
