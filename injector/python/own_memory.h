// Reads the process's own memory through pointers that may be bad. Signal-safe; may change errno.
#pragma once

#include <ucontext.h>

#include <csignal>

#include "lib/stacks/memory.h"

namespace cutriage::injector::python {

// Another thread can unmap a page after it was found readable, as Python does to a daemon thread's
// frames at exit. `walk` is then abandoned in that read, so it must own no resources.
void walk_own_memory(void (*walk)(const stacks::Memory&, void*), void* argument);

template <typename Walk>
void walk_own_memory(Walk walk) {
  walk_own_memory(
      [](const stacks::Memory& memory, void* argument) { (*static_cast<Walk*>(argument))(memory); },
      &walk);
}

// For the signal handler. Does not return if the fault is a walk's.
void abandon_walk_if_at_fault(const siginfo_t& info, const ucontext_t& context);

}  // namespace cutriage::injector::python
