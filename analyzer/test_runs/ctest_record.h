// CTest prints neither the command of a test nor, unless asked, its output. Both are in a file of
// the build folder, which the next run overwrites.
#pragma once

#include <filesystem>

namespace cutriage::analyzer {

// If the job in `folder` ran CTest, copies that file there as ctest.log: without the output of
// tests that passed, and with only the two ends of a long one. Does nothing if that cannot be done.
void keep_ctest_record(const std::filesystem::path& folder);

}  // namespace cutriage::analyzer
