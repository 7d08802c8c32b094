// Reads the output that the supervisor kept of a job.
#pragma once

#include <filesystem>
#include <string>

#include "analyzer/logs/log_formats.h"
#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

// Adds the events of its streams, on one clock with the recorded events that `evidence` has.
// Returns the last line of stderr, or else of stdout.
std::string read_output(const std::filesystem::path& folder, LogFormats& formats,
                        Evidence& evidence);

}  // namespace cutriage::analyzer
