// Turns what the runs showed into a report.
#pragma once

#include <filesystem>
#include <span>

#include "analyzer/model/report.h"
#include "confirm/plan/plan.h"
#include "confirm/run/examiner.h"
#include "confirm/statistics/inquiry.h"

namespace cutriage::confirm {

analyzer::Report conclude(const Plan& plan, std::span<const Run> runs, Stop stop,
                          const std::filesystem::path& folder, Examiner& examiner);

// For a dry run. `is_exact` if the failure is known.
analyzer::Report outline(const Plan& plan, const analyzer::Invocation& invocation, bool is_exact,
                         int max_runs);

}  // namespace cutriage::confirm
