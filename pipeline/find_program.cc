#include "pipeline/find_program.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <vector>

#include "lib/text/strings.h"

namespace cutriage::pipeline {
namespace {

namespace fs = std::filesystem;

bool is_program(const fs::path& path) {
  std::error_code missing;
  return fs::is_regular_file(path, missing) && access(path.c_str(), X_OK) == 0;
}

std::string first_on_path(const std::vector<std::string>& names) {
  const char* path = std::getenv("PATH");
  for (const std::string& folder : split_copy(path != nullptr ? path : "/usr/bin:/bin", ":")) {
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
  std::string program = contains(named, "/") ? named : find_on_path(named);
  if (!is_program(program))
    throw std::invalid_argument("--python needs a program, which '" + named + "' is not");
  return program;
}

}  // namespace cutriage::pipeline
