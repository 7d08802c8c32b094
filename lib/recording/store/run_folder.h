// Where things are in a run folder, which holds one subfolder for each job. If the job had several
// supervisors, that holds a part for each.
#pragma once

#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace cutriage::recording {

inline constexpr std::string_view summary_name = "run.json";
inline constexpr std::string_view html_report_name = "report.html";
inline constexpr std::string_view output_suffix = ".log";
inline constexpr std::string_view live_output_suffix = ".ring";
// An empty file: the recordings of some processes that failed had no room.
inline constexpr std::string_view dropped_mark_name = ".dropped";
// Another: the job's stderr is of a kind that is not read.
inline constexpr std::string_view unread_mark_name = ".unread";
inline constexpr std::string_view rank_prefix = "rank-";
inline constexpr std::string_view node_prefix = "node-";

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
