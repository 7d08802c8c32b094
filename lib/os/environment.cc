#include "lib/os/environment.h"

#include <unistd.h>

#include <cstdlib>
#include <stdexcept>

#include "lib/os/files.h"
#include "lib/text/strings.h"

namespace cutriage::os {
namespace {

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

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string find_program(const std::string& name) {
  if (contains(name, "/")) return is_program(name) ? name : "";
  return first_on_path({name});
}

std::string find_python(const std::string& named) {
  if (named.empty()) return first_on_path({"python3", "python"});
  std::string program = find_program(named);
  if (program.empty())
    throw std::invalid_argument("--python needs a program, which '" + named + "' is not");
  return program;
}

}  // namespace cutriage::os
