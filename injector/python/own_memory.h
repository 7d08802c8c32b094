// Reads the process's own memory through pointers that may be bad. Signal-safe; may change errno.
#pragma once

#include <ucontext.h>

#include <csetjmp>
#include <csignal>
#include <string_view>

#include "lib/stacks/memory.h"
#include "lib/stacks/python/exports.h"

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

// The first definition in any loaded module. Takes none of the loader's locks.
stacks::python::Export find_own_export(std::string_view name);

// Makes a system call.
bool faults_reach_our_handler();

// While this is set, a fault of the thread jumps there. For reads that are too frequent to probe.
extern constinit thread_local sigjmp_buf* way_out_of_fault;

// For the signal handler. Does not return if the fault is a walk's.
void abandon_walk_if_at_fault(const siginfo_t& info, const ucontext_t& context);

}  // namespace cutriage::injector::python
