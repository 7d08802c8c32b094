// Finds the files that are installed beside the injector. Signal-safe.
#pragma once

#include "injector/fixed_text.h"
#include "lib/recording/format/process_format.h"

namespace cutriage::injector::crash {

// Sets `path` to `name` in the injector's folder, with links resolved; empty if that is not known.
void find_beside_injector(const recording::layout::ModuleTable& modules, std::string_view name,
                          Path& path);

}  // namespace cutriage::injector::crash
