#pragma once

#include "lib/recording/reader/process_reader.h"
#include "lib/symbols/core_file.h"

namespace cutriage::analyzer {

// Fills in the command and those variables that a recording would keep, from the top of the main
// thread's stack. Without that stack, only the start of the command is known.
void read_start_of_process(const symbols::CoreFile& core, recording::Process& process);

}  // namespace cutriage::analyzer
