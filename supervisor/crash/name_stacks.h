// Turns the addresses of a process into named frames, on the machine where its binaries are.
#pragma once

#include <vector>

#include "lib/os/clock.h"
#include "lib/recording/reader/process_reader.h"
#include "lib/recording/store/process_stacks.h"

namespace cutriage::supervisor {

struct Snapshot;

// Without a snapshot, the only threads are those that crashed. Native frames that are not named by
// the deadline keep their module and offset.
recording::ProcessStacks name_stacks(const recording::Process& process,
                                     const Snapshot* snapshot = nullptr,
                                     os::Clock::time_point deadline = os::Clock::time_point::max());

// The same, for a report. libdw exits when it runs out of memory, so under a memory limit a child
// does the naming, and its exit costs only the names.
recording::ProcessStacks name_stacks_for_report(
    const recording::Process& process,
    os::Clock::time_point deadline = os::Clock::time_point::max());

// Finds only addresses and Python frames, which takes little memory. `process` gives the modules.
std::vector<recording::SeenThread> unwind_snapshot(const recording::Process& process,
                                                   const Snapshot& snapshot);

}  // namespace cutriage::supervisor
