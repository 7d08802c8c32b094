// The CUDA calls of a recorded process.
#pragma once

#include <string>

#include "analyzer/readers/recorded_process.h"

namespace cutriage::analyzer {

// Empty if the thread was in none.
std::string call_in_flight(const recording::Process& process, int tid);

void add_call_events(ProcessEvents& events);

}  // namespace cutriage::analyzer
