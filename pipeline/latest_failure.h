// Tells which stored jobs failed, also of those that were killed together with cutriage.
#pragma once

#include <cstdint>
#include <string>

#include "analyzer/model/report.h"
#include "lib/recording/store/notebook.h"
#include "pipeline/report_options.h"

namespace cutriage::pipeline {

// The folder of this user's latest failed job in the usual run folders, which it also names on
// stderr. Throws if there is none.
std::string choose_latest_failure(const ReportOptions& options);

// Whether the report shows why a Jupyter kernel was killed together with cutriage. Not any error
// will do: a forced restart kills both at any moment, even just after an error that was handled.
bool explains_cut_off(const analyzer::Report& report, const recording::Notebook& notebook);

// "3 min 2 s ago", and at least "1 s ago".
std::string time_ago(std::uint64_t wall_clock_ns);

}  // namespace cutriage::pipeline
