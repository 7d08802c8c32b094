// Events from the CUDA and profiler calls of a recorded process.
#pragma once

#include <string>

#include "analyzer/recordings/recorded_process.h"

namespace cutriage::analyzer {

// The CUDA call that the thread was inside, or empty.
std::string call_in_flight(const recording::Process& process, int tid);

// The last time that GPU memory ran out, or null.
const recording::Failure* last_device_oom(const recording::Process& process);

recording::ErrorDetail detail_of(const recording::Process& process,
                                 const recording::Failure& error);

void add_call_events(ProcessEvents& events);
// Also lists the calls in `process`, and adds the state of the CUPTI back end.
void add_profiler_events(ProcessEvents& events, Process& process);

}  // namespace cutriage::analyzer
