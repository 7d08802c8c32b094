// What a recorded process shows of profilers, and of our own CUPTI back end.
#pragma once

#include "analyzer/recordings/recorded_process.h"

namespace cutriage::analyzer {

void add_profiler_events(ProcessEvents& events, Process& process);

}  // namespace cutriage::analyzer
