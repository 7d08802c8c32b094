#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "analyzer/edit/shell_script.h"
#include "analyzer/test_runs/ctest_record.h"
#include "cli/analysis.h"
#include "cli/commands.h"
#include "cli/one_report.h"
#include "cli/output.h"
#include "cli/preflight.h"
#include "cli/run_variables.h"
#include "lib/os/child_process.h"
#include "lib/text/plain_text.h"
#include "lib/text/quantities.h"
#include "supervisor/launch/launch.h"
#include "supervisor/spool/group_access.h"
#include "supervisor/supervise.h"

namespace cutriage::cli {
namespace {

supervisor::HangPolicy hang_policy(const Options& options) {
  if (options.hang_timeout.empty()) return {};
  constexpr double longest = 1e9;
  const double seconds = parse_seconds(options.hang_timeout).value_or(-1);
  if (!(seconds >= 0 && seconds < longest)) {
    const std::string variable = variable_of("hang-timeout");
    const bool is_inherited = values_of(variable, false) == std::vector{options.hang_timeout};
    throw std::invalid_argument((is_inherited ? variable : "--hang-timeout") +
                                " needs a time such as 90s, 10m or 1h, not '" +
                                options.hang_timeout + "'");
  }
  return {std::chrono::round<std::chrono::nanoseconds>(std::chrono::duration<double>(seconds)),
          options.hang_action != "report"};
}

// A group that cannot be had costs the job nothing: a directory server may be down for a moment.
std::optional<gid_t> group_of(const Options& options) {
  if (options.group.empty()) return std::nullopt;
  try {
    return supervisor::find_group(options.group);
  } catch (const std::runtime_error& error) {
    os::say(printable(error.what()) + "; the recording stays private");
    return std::nullopt;
  }
}

bool is_submission(const std::vector<std::string>& command) {
  const auto name_of = [](const std::string& word) { return word.substr(word.rfind('/') + 1); };
  const auto program = std::ranges::find_if(command, [&](const std::string& word) {
    return name_of(word) != "env" && !analyzer::is_assignment(word);
  });
  return program != command.end() && name_of(*program) == "sbatch";
}

// It runs unwatched, since sbatch would hand our preload and a folder that is long gone to the job.
[[noreturn]] void submit(const std::vector<std::string>& command) {
  os::say(
      "warning: this would watch only the submission, not the job. Run sbatch by itself, and put "
      "cutriage in the batch script:\n    srun cutriage run -- python train.py");
  supervisor::become(command);
}

supervisor::Job job_of(const Options& options) {
  using supervisor::Tracing;
  return {.command = options.command,
          .run_folder = options.run_folder,
          .tracing = options.trace == "always"  ? Tracing::always
                     : options.trace == "never" ? Tracing::never
                                                : Tracing::under_pressure,
          .cupti = options.cupti,
          .gpu_core = options.gpu_core,
          .spool = options.spool,
          .hang = hang_policy(options),
          .group = group_of(options)};
}

}  // namespace

int run(const Options& options) {
  if (options.command.empty()) {
    throw std::invalid_argument("run needs a command, as in: cutriage run -- python train.py");
  }
  if (is_turned_off()) supervisor::become(options.command);
  supervisor::let_signals_end_pid_1();
  Outcome outcome(options);
  outcome.disown_earlier_summary();
  const auto report = [&](const std::filesystem::path& folder) {
    analyzer::keep_ctest_record(folder);
    report_once(folder, options, outcome, [&](analyzer::Report failure) {
      announce_failure(std::move(failure), options.output, STDERR_FILENO);
    });
  };
  try {
    if (is_submission(options.command)) submit(options.command);
    // Not a week later, when the job fails.
    if (!options.rule_folders.empty()) try_rules(options);
    const supervisor::Job job = job_of(options);
    warn_of_doomed_profilers(options);
    prepare_variables_for_job();
    supervisor::supervise(job, report,
                          {.begin = std::bind_front(&Outcome::begin, &outcome),
                           .note_ending = std::bind_front(&Outcome::note_ending, &outcome),
                           .end = std::bind_front(&Outcome::end, &outcome)});
  } catch (const supervisor::CannotExecute& error) {
    outcome.end_unstarted(error.what(), error.exit_code());
    throw;
  }
}

}  // namespace cutriage::cli
