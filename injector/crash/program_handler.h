// Runs the program's own handlers. A signal that one of them takes is no crash yet: the JVM and Go
// fault on purpose. It becomes one if the handler re-raises it, aborts or exits, and then the
// first fault is what must be reported. Signal-safe.
#pragma once

#include <csignal>

#include "injector/crash/fault.h"

namespace cutriage::injector::crash {

void run_program_handler(const struct sigaction& action, const Fault& fault);

// The fault that the outermost running handler of this thread was called for, or null. Walks the
// stack, but only if a handler was entered and has not returned: it may have left by longjmp.
const Fault* fault_being_handled();

// The original fault, if `fault` is a handler's re-raise that arrives after the handler has
// returned, or on another thread. Else null.
const Fault* fault_raised_again_by(const Fault& fault);

bool is_inside_abort(const Fault& fault);

}  // namespace cutriage::injector::crash
