// Finds out what a job runs with: its variables, and the versions of its libraries and packages.
#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace cutriage::supervisor {

// Those of this process's variables that may be recorded.
std::map<std::string, std::string> recordable_variables();

// Writes nothing where no process has a recording.
void store_software(const std::filesystem::path& job_folder);

}  // namespace cutriage::supervisor
