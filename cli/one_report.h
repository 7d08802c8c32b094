// The supervisors of one job print one report between them.
#pragma once

#include <filesystem>
#include <functional>

#include "analyzer/model/report.h"
#include "cli/commands.h"
#include "cli/outcome.h"

namespace cutriage::cli {

// `folder` is that of a supervisor whose command has failed. The first to get here reports on the
// whole job. The others wait for that, since a launcher kills them all once one has ended, and
// speak only of a failure of their own that has another cause. Each gets the verdict on the job.
void report_once(const std::filesystem::path& folder, Options options, const Outcome& outcome,
                 const std::function<void(analyzer::Report)>& announce);

}  // namespace cutriage::cli
