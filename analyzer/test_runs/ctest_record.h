// Saves CTest's LastTest.log with a job, before the next run overwrites it. CTest itself prints
// neither the command of a test nor, unless asked, its output.
#pragma once

#include <filesystem>

namespace cutriage::analyzer {

// If the job in `folder` ran CTest, copies the log there as ctest.log, without the output of passed
// tests and with only the two ends of a long output. Errors are ignored.
void keep_ctest_record(const std::filesystem::path& folder);

}  // namespace cutriage::analyzer
