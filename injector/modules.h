// Keeps the recording's list of loaded modules, without which an address means nothing afterwards.
#pragma once

#include <cstdint>

#include "lib/recording/format/process_format.h"

namespace cutriage::injector {

// Both bring the list up to date; record_modules() returns its generation. They allocate nothing,
// do not take the loader's lock, and change errno.
std::uint32_t record_modules(recording::layout::ModuleTable& table);
void record_modules_at_crash(recording::layout::ModuleTable& table);

// Grows whenever the list may have changed. Unlike a generation, it keeps counting after a fork.
std::uint64_t module_scan_count();

void forget_module_scan();

}  // namespace cutriage::injector
