#pragma once

#include "injector/fixed_text.h"
#include "lib/recording/format/process_format.h"

namespace cutriage::injector::crash {

// Sets `path` to where `name` is, seen from the folder that really holds this library. Leaves it
// empty if that is not known. Signal-safe.
void find_beside_injector(const recording::layout::ModuleTable& modules, std::string_view name,
                          Path& path);

}  // namespace cutriage::injector::crash
