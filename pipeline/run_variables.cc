#include "pipeline/run_variables.h"

#include <cstdlib>
#include <filesystem>

#include "lib/os/environment.h"
#include "lib/recording/format/off_switch.h"
#include "lib/text/strings.h"

namespace cutriage::pipeline {

std::string variable_of(const std::string& option) {
  return "CUTRIAGE_" + replace_all(upper_case(option), "-", "_");
}

std::vector<std::string> inherited_values(const std::string& option) {
  std::vector<std::string> values =
      split_copy(os::variable(variable_of(option).c_str()), option == "rules" ? ":" : "");
  std::erase(values, "");
  return values;
}

bool is_turned_off() { return recording::means_off(os::variable(recording::off_variable)); }

void prepare_variables_for_job() {
  // The report file, the summary file, the exit code and the hook belong to the outermost wrapper.
  // The injector reads CUTRIAGE_CUPTI itself, and the supervisor sets it again if it is wanted.
  for (const char* option : {"output", "summary-file", "retry-exit-code", "on-failure", "cupti"})
    unsetenv(variable_of(option).c_str());
  // The job may change its working directory.
  for (const std::string option : {"out", "spool", "rules"}) {
    std::string paths;
    for (const std::string& path : inherited_values(option)) {
      std::error_code no_directory;
      const std::string whole = std::filesystem::absolute(path, no_directory);
      paths.append(paths.empty() ? "" : ":").append(no_directory ? path : whole);
    }
    if (!paths.empty()) setenv(variable_of(option).c_str(), paths.c_str(), 1);
  }
}

}  // namespace cutriage::pipeline
