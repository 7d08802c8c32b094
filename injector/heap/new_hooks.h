// Hooks the operator new of an allocator such as jemalloc, which unlike the C++ runtime's does not
// call malloc. The hooks are not exported, or they would displace the operators of every library
// that is loaded later.
#pragma once

#include "injector/heap/redirect.h"

namespace cutriage::injector::heap {

// At start-up.
void hook_new_in(const Extent& allocator);

}  // namespace cutriage::injector::heap
