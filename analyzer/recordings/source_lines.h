// The lines of the user's own code that a failed job's stacks point at. They are read once, where
// the job ran, and kept in its folder. No later analysis opens a file that a stack names: a log
// from somebody else could name any.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

// Masked. Leaves out a file that has changed since the job started.
std::vector<Excerpt> read_source_lines(const std::vector<const Stack*>& stacks,
                                       std::uint64_t started_ns);

void store_source_lines(const std::filesystem::path& folder, const std::vector<Excerpt>& sources);
// Empty if the folder has none.
std::vector<Excerpt> load_source_lines(const std::filesystem::path& folder);

}  // namespace cutriage::analyzer
