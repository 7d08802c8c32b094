// Keeps the recording's list of loaded modules, without which an address means nothing afterwards.
#pragma once

#include <cstdint>

#include "lib/recording/format/process_format.h"

namespace cutriage::injector {

// Both bring the list up to date and return its generation. They allocate nothing, and do without
// the loader's lock. Both change errno.
std::uint32_t record_modules(recording::layout::ModuleTable& table);
std::uint32_t record_modules_at_crash(recording::layout::ModuleTable& table);

// Grows whenever the list may have changed. Unlike a generation, it goes on in a forked child.
std::uint64_t module_look_count();

void forget_module_look();

}  // namespace cutriage::injector
