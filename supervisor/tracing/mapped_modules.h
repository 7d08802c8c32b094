#pragma once

#include <vector>

#include "lib/recording/reader/process_reader.h"
#include "supervisor/crash/snapshot.h"

namespace cutriage::supervisor::tracing {

// The modules of a process that may have recorded none. A file that may not be the one that was
// mapped gets no build id, and so no names. `shares_root` says whether paths mean the same to us.
std::vector<recording::Module> mapped_modules(const std::vector<MappedFile>& files,
                                              bool shares_root);

}  // namespace cutriage::supervisor::tracing
