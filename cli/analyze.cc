#include <stdexcept>

#include "analyzer/reports/reports.h"
#include "cli/analysis.h"
#include "cli/commands.h"

namespace cutriage::cli {

int analyze(const Options& options) {
  for (const std::string& path : options.paths) {
    std::error_code missing;
    if (std::filesystem::is_regular_file(path, missing) &&
        std::filesystem::equivalent(path, options.output.file, missing)) {
      throw std::invalid_argument("the report would overwrite its input, " + path);
    }
  }
  const analyzer::Report report = diagnose(options.paths, options);
  write_output(options.output, options.output.format == "json" ? analyzer::render_json(report)
                                                               : analyzer::render_text(report));
  return 0;
}

}  // namespace cutriage::cli
