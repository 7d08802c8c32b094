#include "cli/python.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <stdexcept>
#include <vector>

namespace cutriage::cli {
namespace {

namespace fs = std::filesystem;

bool is_program(const fs::path& path) {
  std::error_code missing;
  return fs::is_regular_file(path, missing) && access(path.c_str(), X_OK) == 0;
}

std::string first_on_path(const std::vector<std::string>& names) {
  const char* path = std::getenv("PATH");
  std::istringstream folders(path != nullptr ? path : "/usr/bin:/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    for (const std::string& name : names) {
      if (const fs::path file = fs::path(folder.empty() ? "." : folder) / name; is_program(file))
        return file;
    }
  }
  return "";
}

}  // namespace

std::string find_on_path(const std::string& name) { return first_on_path({name}); }

std::string find_python(const std::string& named) {
  if (named.empty()) return first_on_path({"python3", "python"});
  std::string program = named.find('/') == std::string::npos ? find_on_path(named) : named;
  if (!is_program(program))
    throw std::invalid_argument("--python needs a program, which '" + named + "' is not");
  return program;
}

}  // namespace cutriage::cli
