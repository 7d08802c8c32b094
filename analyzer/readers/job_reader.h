// Reads what the injector and the supervisor left of one job.
#pragma once

#include <filesystem>
#include <functional>

#include "analyzer/readers/log_formats.h"
#include "analyzer/readers/recorded_process.h"

namespace cutriage::analyzer {

// Names the stacks of a process that has none stored, from the binaries on this machine.
using StackNamer = std::function<recording::ProcessStacks(const recording::Process&)>;

// A damaged file costs a note and what was in it. A newer format throws.
void read_job_folder(const std::filesystem::path& folder, LogFormats& formats,
                     const StackNamer& name_stacks, Evidence& evidence);

// One process by itself.
void read_process_file(const std::filesystem::path& file, const StackNamer& name_stacks,
                       Evidence& evidence);
void add_process(RecordedProcess recorded, Evidence& evidence);

}  // namespace cutriage::analyzer
