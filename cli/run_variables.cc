#include "cli/run_variables.h"

#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "lib/recording/format/off_switch.h"

namespace cutriage::cli {

std::string variable_of(const std::string& option) {
  std::string name = "CUTRIAGE_";
  for (const unsigned char letter : option)
    name += letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
  return name;
}

std::vector<std::string> values_of(const std::string& variable, bool is_list) {
  const char* text = std::getenv(variable.c_str());
  std::istringstream items(text != nullptr ? text : "");
  std::vector<std::string> values;
  for (std::string item; std::getline(items, item, is_list ? ':' : '\0');) {
    if (!item.empty()) values.push_back(item);
  }
  return values;
}

bool is_turned_off() {
  const char* value = std::getenv(recording::off_variable);
  return value != nullptr && recording::means_off(value);
}

void prepare_variables_for_job() {
  // There is one such file and one exit code, and they are the outermost wrapper's. The injector
  // reads the last itself, and the supervisor sets it again if it is wanted.
  for (const char* option : {"output", "summary-file", "retry-exit-code", "cupti"})
    unsetenv(variable_of(option).c_str());
  // The job may change its working directory.
  for (const std::string option : {"out", "spool", "rules"}) {
    std::string paths;
    for (const std::string& path : values_of(variable_of(option), option == "rules")) {
      std::error_code no_directory;
      const std::string whole = std::filesystem::absolute(path, no_directory);
      paths.append(paths.empty() ? "" : ":").append(no_directory ? path : whole);
    }
    if (!paths.empty()) setenv(variable_of(option).c_str(), paths.c_str(), 1);
  }
}

}  // namespace cutriage::cli
