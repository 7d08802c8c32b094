// What the threads of a recorded process were doing when it ended.
#pragma once

#include <vector>

#include "analyzer/readers/recorded_process.h"

namespace cutriage::analyzer {

void add_thread_events(ProcessEvents& events);

std::vector<Thread> threads_of(const RecordedProcess& recorded);

}  // namespace cutriage::analyzer
