// Reads lines of a job's source, on the machine where it ran.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>

namespace cutriage::recording {

// By their numbers, from 1, and masked. Empty for a file that is not source, cannot be read, or has
// changed since `started_ns`.
std::map<std::uint64_t, std::string> read_unchanged_lines(const std::filesystem::path& path,
                                                          const std::set<std::uint64_t>& wanted,
                                                          std::uint64_t started_ns);

}  // namespace cutriage::recording
