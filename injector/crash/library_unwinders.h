// Stack walks by libunwind and Boost.Stacktrace, which see the unwind tables that JIT compilers
// register at run time. Both take locks and may fault: run them guarded, in a dying process only.
#pragma once

#include <ucontext.h>

#include "lib/recording/format/process_format.h"

namespace cutriage::injector::crash {

// False if `address` is null or the stack is full.
bool push(recording::layout::Stack& stack, std::uint64_t address);

// Sees tables given to _U_dyn_register. Finds no frames in a build without libunwind's headers.
// Calls dlopen, and needs a large stack.
void walk_with_libunwind(ucontext_t& context, const recording::layout::ModuleTable& modules,
                         recording::layout::Stack& stack);

// Sees tables given to __register_frame. It starts at its own frame, so it finds the fault only if
// `context` is on the calling thread's stack.
void walk_with_boost(const ucontext_t& context, recording::layout::Stack& stack);

}  // namespace cutriage::injector::crash
