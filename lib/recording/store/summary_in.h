#pragma once

#include <filesystem>
#include <optional>
#include <stdexcept>

#include "lib/recording/format/job_files.h"
#include "lib/recording/store/run_folder.h"
#include "lib/recording/store/run_summary.h"

namespace cutriage::recording {

// None if the folder has none that can be read.
inline std::optional<RunSummary> summary_in(const std::filesystem::path& folder) {
  try {
    return read_summary(folder / summary_name);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

}  // namespace cutriage::recording
