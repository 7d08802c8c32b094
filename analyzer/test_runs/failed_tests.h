// Diagnoses each failed test of a job separately, and merges the results into one report.
#pragma once

#include "analyzer/verdict/judge.h"

namespace cutriage::analyzer {

// Each failed test has one diagnosis. The job has one of its own only for what no test explains.
Report report_with_tests(Judge& judge, Evidence evidence);

}  // namespace cutriage::analyzer
