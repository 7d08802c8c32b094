#include "cli/analysis.h"
#include "cli/commands.h"
#include "cli/latest_failure.h"
#include "cli/output.h"
#include "cli/slurm/diagnose_job.h"

namespace cutriage::cli {

int analyze(const Options& options) {
  refuse_to_overwrite_inputs(options);
  if (options.slurm_job) {
    write_output(options.output,
                 render(slurm::diagnose_job(*options.slurm_job, options), options.output));
    return 0;
  }
  const std::vector<std::string> paths =
      options.paths.empty() ? std::vector{choose_latest_failure(options)} : options.paths;
  write_output(options.output, render(diagnose(paths, options), options.output));
  return 0;
}

}  // namespace cutriage::cli
