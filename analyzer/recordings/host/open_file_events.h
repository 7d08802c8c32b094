// An `open_files` event for each process that came near its limit on open files.
#pragma once

#include <filesystem>

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

void add_open_file_events(const std::filesystem::path& folder, Evidence& evidence);

}  // namespace cutriage::analyzer
