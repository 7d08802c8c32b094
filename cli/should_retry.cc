#include "cli/commands.h"
#include "platforms/controller/controller.h"

namespace cutriage::cli {

Command should_retry_command() {
  static pipeline::ReportOptions report;
  static Words paths;
  return {
      .name = "should-retry",
      .description = "Exit with 0 if a job failed and a retry can help, and else with 1",
      .examples = "\n  cutriage should-retry runs && sbatch train.sh",
      .options = {rules_option(report), {"PATH", "", &paths, "One job, as for analyze", required}},
      .action = [] { return controller::should_retry(paths, report); }};
}

}  // namespace cutriage::cli
