// Writes the stacks file of a process that ran on this machine.
#pragma once

#include <filesystem>

#include "lib/recording/reader/process_reader.h"
#include "lib/recording/store/process_stacks.h"

namespace cutriage::supervisor {

// Adds to `stacks` the source of the lines whose tensors grew, which is part of a leak's signature.
void store_stacks_of(const recording::Process& process, const std::filesystem::path& process_file,
                     recording::ProcessStacks& stacks);

// For each process in a job folder that has unnamed stacks and no stacks file.
void name_remaining_stacks(const std::filesystem::path& job_folder);

}  // namespace cutriage::supervisor
