// Gives every thread a stack for signal handlers, so that an overflow of its own can be handled.
#pragma once

#include <csignal>

namespace cutriage::injector::crash {

// A look-up at the first call would clear the job's dlerror().
void resolve_thread_functions();

// Covers the calling thread, and those that pthread_create makes from now on.
void start_alternate_stacks();

// sigaltstack without our hook. Signal-safe.
int set_alternate_stack(const stack_t* stack, stack_t* previous);

}  // namespace cutriage::injector::crash
