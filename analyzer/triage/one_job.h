// Tells from their names which log files belong to one job.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace cutriage::analyzer {

// Whether a folder with just these entries holds the streams or the ranks of one job.
bool are_of_one_job(const std::vector<std::filesystem::directory_entry>& entries);

// NAME.err for NAME.out and the other way round, if it is there.
std::optional<std::filesystem::path> other_stream_of(const std::filesystem::path& log);

}  // namespace cutriage::analyzer
