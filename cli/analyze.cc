#include "cli/commands.h"
#include "pipeline/analysis.h"
#include "pipeline/latest_failure.h"
#include "pipeline/output.h"
#include "platforms/slurm/diagnose_job.h"

namespace cutriage::cli {

Command analyze_command() {
  static struct {
    pipeline::ReportOptions report;
    std::optional<std::string> slurm_job;
    Words paths;
  } options;
  const std::vector<Option> own{
      {"--fact", "KEY=VALUE", &options.report.facts,
       "Add what a log lacks: command, model.parameters, device.memory"},
      {"--slurm", "JOBID", &options.slurm_job,
       "Find this Slurm job's log and run folder, also in any PATH, and ask sacct"},
      {"--explain", "", &options.report.explains,
       "Also list the events that were read, and why each rule won or lost"},
      max_unpacked_option(options.report),
      {"PATH", "", &options.paths,
       "Run folders, logs, archives and folders of logs; - is standard input. With none, your "
       "latest failure"}};
  const auto analyze = [] {
    options.report.exits_afterwards = true;
    const pipeline::ReportOptions& report = options.report;
    const std::optional<std::string> slurm_job = options.slurm_job;
    Words paths = options.paths;
    pipeline::refuse_to_overwrite_inputs(paths, report.output);
    if (paths.empty() && !slurm_job) paths = {pipeline::choose_latest_failure(report)};
    pipeline::write_report(slurm_job ? slurm::diagnose_job(*slurm_job, paths, report)
                                     : pipeline::diagnose(paths, report),
                           report.output);
    return 0;
  };
  return {.name = "analyze",
          .description = "Diagnose one job from its logs or its run folder",
          .examples = R"(
  cutriage analyze
  cutriage analyze train.log
  cutriage analyze --format html -o report.html cutriage-runs
  cutriage analyze --fact device.memory=32GiB slurm-4711.out
  cutriage analyze --slurm 4711
  kubectl logs trainer-0 | cutriage analyze -)",
          .options = report_options(options.report, all_formats, own),
          .action = analyze};
}

}  // namespace cutriage::cli
