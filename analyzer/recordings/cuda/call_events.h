// The CUDA calls of a recorded process, and those of them that failed.
#pragma once

#include <string>

#include "analyzer/recordings/recorded_process.h"

namespace cutriage::analyzer {

// Empty if the thread was in none.
std::string call_in_flight(const recording::Process& process, int tid);

// The last time that GPU memory ran out, or null.
const recording::Failure* last_device_oom(const recording::Process& process);

recording::ErrorDetail detail_of(const recording::Process& process,
                                 const recording::Failure& error);

void add_call_events(ProcessEvents& events);

}  // namespace cutriage::analyzer
