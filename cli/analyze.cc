#include "cli/analysis.h"
#include "cli/commands.h"
#include "cli/output.h"

namespace cutriage::cli {

int analyze(const Options& options) {
  refuse_to_overwrite_inputs(options);
  write_output(options.output, render(diagnose(options.paths, options), options.output));
  return 0;
}

}  // namespace cutriage::cli
