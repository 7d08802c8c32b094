// Gives each thread an alternate signal stack, so that a stack overflow can be handled.
#pragma once

#include <ucontext.h>

#include <csignal>

namespace cutriage::injector::crash {

// Call at start-up: a look-up at the first use would clear the job's dlerror().
void resolve_thread_functions();

// Covers the calling thread, and those that pthread_create makes from now on.
void start_alternate_stacks();

// Calls one of the program's handlers on the stack that it would have had without ours, which is
// the one that `context` was interrupted on. `is_on_stack` is the handler's SA_ONSTACK.
// Signal-safe.
void run_on_programs_stack(const ucontext_t& context, bool is_on_stack, void (*work)(void*),
                           void* argument);

template <typename Work>
void on_programs_stack(const ucontext_t& context, bool is_on_stack, Work work) {
  run_on_programs_stack(
      context, is_on_stack, [](void* argument) { (*static_cast<Work*>(argument))(); },
      static_cast<void*>(&work));
}

// sigaltstack without our hook. Signal-safe.
int set_alternate_stack(const stack_t* stack, stack_t* previous);

}  // namespace cutriage::injector::crash
