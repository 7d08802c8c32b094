#include <algorithm>
#include <stdexcept>

#include "cli/commands.h"
#include "pipeline/run_variables.h"
#include "platforms/controller/controller.h"
#include "supervisor/launch/launch.h"

namespace cutriage::cli {
namespace {

struct RunOptions {
  pipeline::RunRequest request;
  controller::Options controller;
  std::string trace;
  std::string hang_action;
};

std::vector<Option> declare_run(RunOptions& options) {
  pipeline::RunRequest& request = options.request;
  supervisor::Job& job = request.job;
  const std::vector<Option> own{
      {"--out", "DIR", &job.run_folder,
       "Record in this run folder. Without it, a failure is kept in ./cutriage-runs"},
      {"--spool", "DIR", &job.spool,
       "Record in this local folder, and copy to the run folder now and then"},
      {"--trace", "WHEN", &options.trace,
       "How to see where a kill finds the job: auto samples its stacks while memory is short, and "
       "always holds it under ptrace, which can interrupt its calls",
       Option::Checks{.choices = {"auto", "always", "never"}}},
      {"--hang-timeout", "TIME", &request.hang_timeout,
       "Take the job for hung if nothing makes progress for so long: 90s, 10m, 1h"},
      {"--hang-action", "WHAT", &options.hang_action,
       "After the report of a hang, end the job with 124, or only report; end unless given",
       Option::Checks{.choices = {"end", "report"}}},
      {"--fail-on", "KINDS", &request.fail_on,
       "End the job with 123 at any of crash, oom and nan, with commas, even if it would go on"},
      {"--on-failure", "CMD", &options.controller.on_failure,
       "After a failure, run this in a shell, with the summary's JSON on its stdin"},
      {"--cupti", "", &job.cupti, "Also use CUPTI, which tells which kernels finished"},
      {"--gpu-core", "", &job.gpu_core,
       "Have the driver write a GPU core dump into the run folder"},
      {"--summary-file", "FILE", &options.controller.summary_file,
       "Write how the job ended here, as at most 2 KiB of JSON"},
      {"--retry-exit-code", "N", &options.controller.retry_exit_code,
       "Exit with this code if the job failed and a retry can help", Option::Checks{.most = 255}},
      {"--group", "GROUP", &request.group, "Let this group read the recording"}};
  std::vector<Option> all = report_options(request.report, all_formats, own);
  std::ranges::find(all, Option::Target(&request.report.output.file), &Option::target)->help =
      "If the job fails, also write the report here";
  return all;
}

[[noreturn]] void run(RunOptions& options) {
  supervisor::Job& job = options.request.job;
  const bool is_off = pipeline::is_turned_off();
  if (!is_off && !options.hang_action.empty() && options.request.hang_timeout.empty() &&
      pipeline::inherited_values("hang-action").empty())
    throw std::invalid_argument("--hang-action requires --hang-timeout; see cutriage run --help");
  if (job.command.empty())
    throw std::invalid_argument("run needs a command, as in: cutriage run -- python train.py");
  if (is_off) supervisor::become(job.command);
  job.tracing = pipeline::tracing_named(options.trace);
  if (!options.request.hang_timeout.empty()) job.hang.ends_job = options.hang_action != "report";
  controller::run_job(options.request, options.controller);
}

}  // namespace

Command run_command() {
  static RunOptions options;
  const auto tell_controller = [](const std::string& problem, const auto& given_to) {
    Words files = given_to("--summary-file");
    if (files.empty()) files = pipeline::inherited_values("summary-file");
    if (files.empty() || pipeline::is_turned_off()) return;
    controller::Outcome({files.back()}, options.request.report.output.anonymize)
        .end_for_bad_usage(problem, run_itself_failed);
  };
  return {.name = "run",
          .description = "Run a command; if it fails, say where and why",
          .remark =
              "The command to run follows the options. Each option has a variable, such as\n"
              "CUTRIAGE_HANG_TIMEOUT for --hang-timeout. With CUTRIAGE_OFF=1, it runs unwatched.",
          .examples = R"(
  cutriage run -- python train.py
  cutriage run --hang-timeout 10m -- torchrun --nproc-per-node 8 train.py
  cutriage run --fail-on nan,oom --on-failure 'mail -s failed me' -- python train.py
  srun cutriage run --out runs -- python train.py
  cutriage run --summary-file /dev/termination-log --retry-exit-code 75 -- python train.py)",
          .options = declare_run(options),
          .job_command = &options.request.job.command,
          .has_variables = !pipeline::is_turned_off(),
          .on_error = tell_controller,
          .action = []() -> int { run(options); }};
}

}  // namespace cutriage::cli
