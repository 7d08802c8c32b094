#include <stdexcept>

#include "cli/commands.h"
#include "confirm/confirm.h"
#include "pipeline/alarms.h"
#include "pipeline/commands.h"
#include "pipeline/run_job.h"

namespace cutriage::cli {
namespace {

struct ConfirmOptions {
  confirm::Request request;
  pipeline::ReportOptions report;
  std::optional<std::string> timeout;
  std::string hang_timeout;
  std::string fail_on;
};

int confirm_with(ConfirmOptions& options) {
  confirm::Request& request = options.request;
  if (request.job.command.empty())
    throw std::invalid_argument(
        "confirm needs a command, as in: cutriage confirm -- python train.py");
  if (request.max_runs && *request.max_runs < 1)
    throw std::invalid_argument("--max-runs needs a number from 1");
  if (options.timeout)
    request.timeout = pipeline::parse_time("--timeout", *options.timeout).count();
  if (!options.hang_timeout.empty()) {
    request.job.hang.timeout = std::chrono::round<std::chrono::nanoseconds>(
        pipeline::parse_time("--hang-timeout", options.hang_timeout));
  }
  request.job.alarms = {
      .fail_on = pipeline::parse_fail_on("--fail-on", options.fail_on),
      .find = [&](const auto& folder) { return pipeline::alarms_in(folder, options.report); }};
  return pipeline::confirm_cause(request, options.report);
}

}  // namespace

Command confirm_command() {
  static ConfirmOptions options;
  confirm::Request& request = options.request;
  const std::vector<Option> own{
      {"--out", "DIR", &request.job.run_folder,
       "Keep the runs here, and go on from any that it has"},
      {"--try", "CHANGE", &request.tries,
       "Also test a change of yours: NAME=VALUE, 'unset NAME' or 'OLD WORDS => NEW WORDS'"},
      {"--max-runs", "N", &request.max_runs, "Make at most this many runs; 80 unless given"},
      {"--timeout", "TIME", &options.timeout, "Stop each run after this time, such as 90s or 10m"},
      {"--hang-timeout", "TIME", &options.hang_timeout,
       "Take a run for failed if nothing makes progress for so long"},
      {"--fail-on", "KINDS", &options.fail_on,
       "Take a run for failed at any of crash, oom and nan, with commas"},
      {"--dry-run", "", &request.dry_run, "Print the plan, and run nothing"}};
  return {.name = "confirm",
          .description = "Prove the cause: rerun a command without each suspect",
          .remark = "It runs the command several times, with its side effects.",
          .examples = R"(
  cutriage confirm --dry-run -- nvprof python train.py
  cutriage confirm --try NCCL_P2P_DISABLE=1 -- python train.py
  cutriage confirm --try '--workers 8 => --workers 0' -- python train.py --workers 8)",
          .options = report_options(options.report, report_formats, own),
          .job_command = &request.job.command,
          .action = [] { return confirm_with(options); }};
}

}  // namespace cutriage::cli
