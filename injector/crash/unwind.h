// Unwinds a crashed thread with three unwinders, and keeps the longest stack.
#pragma once

#include <ucontext.h>

#include "injector/crash/fault.h"
#include "lib/recording/format/process_format.h"

namespace cutriage::injector::crash {

// Stores the stack of the faulting thread. `modules` must be up to date. Runs guarded code.
void unwind_in_place(const Fault& fault, const recording::layout::ModuleTable& modules,
                     recording::layout::Stack& stack);

// Whether a signal frame would fit below the interrupted stack pointer. Signal-safe.
bool stack_has_room(const ucontext_t& context);

}  // namespace cutriage::injector::crash
