// Tells the supervisor that this process is dying, so that it can take a snapshot first.
#pragma once

#include "lib/recording/format/process_format.h"

namespace cutriage::injector::crash {

// Lets the supervisor and its descendants trace this process. A forked child must do so again.
void allow_supervisor_to_trace();

// Asks the supervisor for a snapshot of every thread, and waits a bounded time for it. Signal-safe;
// call it with signals blocked. False if the supervisor did not answer.
bool call_supervisor(const recording::layout::ProcessFile& file);

// Reports a SIGTERM, and waits briefly so that the supervisor can take a snapshot. Signal-safe.
void tell_supervisor_of_stop(pid_t sender);

}  // namespace cutriage::injector::crash
