// The folder that the supervisors of one job share. No lock works on every shared file system, so
// whatever only one of them may have is claimed by creating it.
#pragma once

#include <filesystem>
#include <string_view>

#include "lib/recording/format/job_files.h"
#include "lib/recording/format/placement.h"

namespace cutriage::supervisor {

// Creates this supervisor's own subfolder of its job's folder. If that is taken, the job has run
// before, and this is a new attempt with a folder of its own. Sets the attempt. Throws if the run
// folder cannot be written.
std::filesystem::path join_job(const std::filesystem::path& run_folder,
                               recording::Placement& placement);

// Removes this supervisor's subfolder, and leaves a mark that keeps its place taken. The last to
// leave removes the marks.
void leave_job(const std::filesystem::path& own);

// Creates one of the marks of job_files.h. True for the first to ask, and for everybody if the
// folder cannot be written.
bool claim(const std::filesystem::path& job_folder, std::string_view mark);
bool is_claimed(const std::filesystem::path& job_folder, std::string_view mark);

}  // namespace cutriage::supervisor
