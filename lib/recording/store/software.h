// The versions of what a job ran with, as found on its machine when it ended.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace cutriage::recording {

// What is not known is empty.
struct Software {
  // "library" or "program" for what was loaded; "package" for what is installed for its Python.
  std::string kind;
  std::string name;
  std::string version;
  std::string build_id;
  std::string path;  // as it was loaded
};

void write_software(const std::filesystem::path& path, const std::vector<Software>& software);
std::vector<Software> read_software(const std::filesystem::path& path);

}  // namespace cutriage::recording
