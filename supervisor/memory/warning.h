#pragma once

#include <string>

#include "lib/recording/format/memory_format.h"
#include "supervisor/memory/forecast.h"

namespace cutriage::supervisor::memory {

// The one line that a job gets while it still lives.
std::string warning_text(const Forecast& trend, const recording::layout::MemoryLimit& limit,
                         const std::string& job_folder);

}  // namespace cutriage::supervisor::memory
