// Keeps the recording's list of loaded modules, without which an address means nothing afterwards.
#pragma once

#include <cstdint>

#include "recording/process_format.h"

namespace cutriage::injector {

// Both bring the list up to date and return its generation, and allocate nothing.
std::uint32_t record_modules(recording::layout::ModuleTable& table);
// Does without the loader's lock, which may never come free, and so may fault: run it guarded.
std::uint32_t record_modules_at_crash(recording::layout::ModuleTable& table);

void forget_module_look();

}  // namespace cutriage::injector
