// Turns the addresses of a process into named frames, on the machine where its binaries are.
#pragma once

#include <filesystem>

#include "recording/process_reader.h"
#include "recording/process_stacks.h"

namespace cutriage::supervisor {

struct Snapshot;

// Without a snapshot, the only threads are those that crashed.
recording::ProcessStacks name_stacks(const recording::Process& process,
                                     const Snapshot* snapshot = nullptr);

// Only the addresses and the Python frames, which takes little memory. Of `process`, the modules
// are used.
std::vector<recording::SeenThread> unwind_snapshot(const recording::Process& process,
                                                   const Snapshot& snapshot);

// Stores the stacks of each process in a job folder that has some to name and none stored.
void name_remaining_stacks(const std::filesystem::path& job_folder);

}  // namespace cutriage::supervisor
