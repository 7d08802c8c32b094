#pragma once

#include "analyzer/verdict/judge.h"

namespace cutriage::analyzer {

// The judge's report on a job. If the job ran tests, each that failed is judged by itself and has
// one diagnosis, and the job has one more only for what no test accounts for.
Report report_with_tests(Judge& judge, Evidence evidence);

}  // namespace cutriage::analyzer
