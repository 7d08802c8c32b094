// What a recorded job ran with: see rules/software.yaml.
#pragma once

#include <filesystem>

#include "analyzer/model/evidence.h"
#include "lib/recording/store/run_summary.h"

namespace cutriage::analyzer {

// For both, the first supervisor of a job stands for them all.
void add_setting_events(const recording::RunSummary& run, Evidence& evidence);
void add_software_events(const std::filesystem::path& folder, Evidence& evidence);

}  // namespace cutriage::analyzer
