// Makes one list of what several sources say about a job's tests.
#pragma once

#include <string>
#include <vector>

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

// How CTest's status says that a test was stopped: a signal's name, "timeout", "not run" or "".
std::string stop_of(const std::string& ending);

// One run may appear in the job's output, in a JUnit file and in CTest's own record. Within one
// source, tests of the same name are different tests or different runs.
std::vector<TestResult> merged_tests(std::vector<TestResult> tests);

}  // namespace cutriage::analyzer
