#include <stdexcept>

#include "cli/analysis.h"
#include "cli/commands.h"
#include "cli/output.h"

namespace cutriage::cli {

int analyze(const Options& options) {
  for (const std::string& path : options.paths) {
    std::error_code missing;
    if (std::filesystem::is_regular_file(path, missing) &&
        std::filesystem::equivalent(path, options.output.file, missing)) {
      throw std::invalid_argument("the report would overwrite its input, " + path);
    }
  }
  write_output(options.output, render(diagnose(options.paths, options), options.output));
  return 0;
}

}  // namespace cutriage::cli
