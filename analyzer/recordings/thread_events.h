// What the threads of a recorded process were doing when it ended.
#pragma once

#include <vector>

#include "analyzer/recordings/recorded_process.h"

namespace cutriage::analyzer {

// Joins a snapshot to the recording of its process, or else adds it as a process of its own. The
// snapshot is left out if the process went on to crash or to exit.
void add_snapshot(RecordedProcess seen, std::vector<RecordedProcess>& processes);

void add_thread_events(ProcessEvents& events);

std::vector<Thread> threads_of(const RecordedProcess& recorded);

}  // namespace cutriage::analyzer
