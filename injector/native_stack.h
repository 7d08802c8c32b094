// Walks the calling thread's native stack, in a process that goes on running.
#pragma once

#include "lib/recording/format/process_format.h"

namespace cutriage::injector {

// Stores return addresses from `caller` outwards. `modules` must be up to date. Takes no lock,
// allocates nothing and survives a corrupt stack. Changes errno. Signal-safe.
void walk_from(const void* caller, const recording::layout::ModuleTable& modules,
               recording::layout::Stack& stack);

}  // namespace cutriage::injector
