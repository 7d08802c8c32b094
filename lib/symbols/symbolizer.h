// Turns addresses into functions, files and lines.
#pragma once

#include <cstdint>
#include <span>

#include "lib/symbols/debug_info.h"
#include "lib/symbols/module_files.h"

namespace cutriage::symbols {

// Gives each address one frame or more. Addresses are taken as they are, so pass a return address
// less one. An address gets a name only from a symbol that covers it, never from the nearest.
// The `brief` ones get only that name, which is far quicker.
SourceFrames symbolize(ModuleFiles& files, std::span<const std::uint64_t> addresses,
                       std::span<const std::uint64_t> brief);

}  // namespace cutriage::symbols
