#pragma once

#include "lib/recording/format/process_format.h"

namespace cutriage::injector {

// Stores the calling thread's return addresses, from `caller` outwards, in a process that goes on.
// `modules` must be up to date. Takes no lock, allocates nothing and survives a corrupt stack.
// Changes errno. Signal-safe.
void walk_from(const void* caller, const recording::layout::ModuleTable& modules,
               recording::layout::Stack& stack);

}  // namespace cutriage::injector
