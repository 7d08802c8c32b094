// Tells what cutriage wrote in a job's folder from what somebody else put there, and removes it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace cutriage::recording {

struct OwnFiles {
  // Relative to the job's folder. What is in a subfolder comes before it.
  std::vector<std::filesystem::path> paths;
  std::uint64_t bytes = 0;        // on disk
  std::filesystem::path foreign;  // one that is not ours, if there is any; then the rest is partial
};

// Whether the analyzer reads a job's file of this name.
bool is_evidence_file(const std::filesystem::path& name);

// Also for the folder of cutriage confirm. A link is never ours. Throws if it cannot be read.
OwnFiles own_files_in(const std::filesystem::path& job);

// And then the folder. It follows no link, even one that has appeared meanwhile. Throws.
void remove_own_files(const std::filesystem::path& job, const OwnFiles& files);

}  // namespace cutriage::recording
