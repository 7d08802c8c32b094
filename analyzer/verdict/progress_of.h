// Where a run was when its output ended.
#pragma once

#include "analyzer/model/report.h"

namespace cutriage::analyzer {

// From the events of rules/progress.yaml. The last checkpoint may be that of an earlier run.
Progress progress_of(const Evidence& run);

}  // namespace cutriage::analyzer
