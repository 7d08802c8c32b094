// Reads a core file as if its process had been recorded, or a GPU core dump.
#pragma once

#include <string>

#include "analyzer/recordings/job_reader.h"

namespace cutriage::analyzer {

// Throws, naming the core, if no thread can be read. Any other loss becomes a note.
void read_core(int fd, const std::string& name, const StackNamer& name_stacks, LogFormats& formats,
               Evidence& evidence);

}  // namespace cutriage::analyzer
