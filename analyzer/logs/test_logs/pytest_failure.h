// What pytest prints of one failed test, in any of its styles of traceback.
#pragma once

#include "analyzer/logs/test_logs/test_output.h"

namespace cutriage::analyzer {

// The lines have no prefix of a launcher. Sets the test's events and its worker.
void read_pytest_failure(const FoundTests& found, const TestOutput& output, TestResult& test);

}  // namespace cutriage::analyzer
