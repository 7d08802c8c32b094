// The user's YAML list of known failures. docs/guides/ci.md describes it.
#pragma once

#include <filesystem>
#include <vector>

#include "analyzer/triage/triage.h"

namespace cutriage::analyzer {

// Throws, with the file and the line of a mistake.
std::vector<KnownFailure> read_known_file(const std::filesystem::path& path);

// Appends the groups that the file lacks, and returns how many. Every byte that was there stays.
// The file is made if it is missing, and is replaced whole or not at all.
std::size_t add_to_known_file(const std::filesystem::path& path, const std::vector<Group>& groups);

}  // namespace cutriage::analyzer
