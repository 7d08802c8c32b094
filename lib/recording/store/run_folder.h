// Where things are in a run folder, which holds one subfolder for each job. If the job had several
// supervisors, that holds a part for each.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace cutriage::recording {

std::filesystem::path stacks_path(const std::filesystem::path& process_file);

// In the order of their names.
std::vector<std::filesystem::path> files_with_suffix(const std::filesystem::path& folder,
                                                     std::string_view suffix);

// The job folders in a run folder, oldest first; or `folder` itself, if it is one. Each is one path
// however many supervisors the job had, and is all that the analyzer needs to read that job.
std::vector<std::filesystem::path> job_folders(const std::filesystem::path& folder);

bool is_named_like_a_part(const std::filesystem::path& folder);

// The folders of the job's supervisors, in the order of their names; or `job` itself, if it had one
// supervisor or none.
std::vector<std::filesystem::path> part_folders(const std::filesystem::path& job);

}  // namespace cutriage::recording
