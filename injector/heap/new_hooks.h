// The C++ runtime's operator new calls malloc, and needs no hook. An allocator's own does not. Our
// hooks for it are not exported, or they would displace those of every library that is loaded later
// with operators of its own.
#pragma once

#include "injector/heap/redirect.h"

namespace cutriage::injector::heap {

// At start-up.
void hook_new_in(const Extent& allocator);

}  // namespace cutriage::injector::heap
