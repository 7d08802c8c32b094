// Turns what the runs showed into a report.
#pragma once

#include <filesystem>
#include <span>

#include "analyzer/diagnosis/report.h"
#include "experiments/examiner.h"
#include "experiments/inquiry.h"
#include "experiments/plan.h"

namespace cutriage::experiments {

analyzer::Report conclude(const Plan& plan, std::span<const Run> runs, Stop stop,
                          const std::filesystem::path& folder, Examiner& examiner);

// For a dry run. `is_exact` if the failure is known.
analyzer::Report outline(const Plan& plan, const analyzer::Invocation& invocation, bool is_exact,
                         int max_runs);

}  // namespace cutriage::experiments
