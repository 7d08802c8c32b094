// Looks symbols up in the loader's own lists. Unlike dlsym, this takes no lock, leaves dlerror
// alone, and works on another process.
#pragma once

#include <cstdint>
#include <string_view>

#include "lib/stacks/memory.h"

namespace cutriage::stacks::python {

struct Export {
  std::uint64_t address = 0;  // 0 if there is none
  std::uint64_t size = 0;
};

// The address of the program's link_map, from AT_PHDR and AT_PHNUM. 0 for a static program, and
// until the loader has run.
std::uint64_t first_link_map(const Memory& memory, std::uint64_t program_headers,
                             std::uint64_t count);

// The first definition in the order of loading, also in a library that is RTLD_LOCAL.
Export find_export(const Memory& memory, std::uint64_t link_map, std::string_view name);

}  // namespace cutriage::stacks::python
