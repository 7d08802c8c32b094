#include "pipeline/run_job.h"

#include <algorithm>
#include <stdexcept>

#include "analyzer/edit/shell_script.h"
#include "analyzer/recordings/dumps/kept_dumps.h"
#include "analyzer/test_runs/ctest_record.h"
#include "lib/os/child_process.h"
#include "lib/text/plain_text.h"
#include "lib/text/quantities.h"
#include "pipeline/alarms.h"
#include "pipeline/analysis.h"
#include "pipeline/preflight.h"
#include "pipeline/run_variables.h"
#include "supervisor/launch/launch.h"
#include "supervisor/launch/placement.h"
#include "supervisor/spool/group_access.h"

namespace cutriage::pipeline {
namespace {

// The option or its variable, whichever gave the text.
std::string source_of(const std::string& option, const std::string& text) {
  return inherited_values(option) == std::vector{text} ? variable_of(option) : "--" + option;
}

std::chrono::nanoseconds hang_timeout(const std::string& text) {
  return std::chrono::round<std::chrono::nanoseconds>(
      parse_time(source_of("hang-timeout", text), text, true));
}

// A failed lookup must not stop the job: a directory server may be down for a moment.
std::optional<gid_t> group_named(const std::string& name) {
  try {
    return supervisor::find_group(name);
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

// sbatch runs unwatched. It would pass on our preload, and a folder that is gone by the job's
// start.
[[noreturn]] void submit(const std::vector<std::string>& command) {
  os::say(
      "warning: this would watch only the submission, not the job. Run sbatch by itself, and put "
      "cutriage in the batch script:\n    srun cutriage run -- python train.py");
  supervisor::become(command);
}

}  // namespace

supervisor::Tracing tracing_named(std::string_view name) {
  if (name == "always") return supervisor::Tracing::always;
  return name == "never" ? supervisor::Tracing::never : supervisor::Tracing::under_pressure;
}

std::chrono::duration<double> parse_time(const std::string& option, const std::string& text,
                                         bool may_be_zero) {
  constexpr double longest = 1e9;
  const double seconds = parse_seconds(text).value_or(-1);
  if ((may_be_zero ? seconds >= 0 : seconds > 0) && seconds < longest)
    return std::chrono::duration<double>(seconds);
  throw std::invalid_argument(option + " needs a time such as 90s, 10m or 1h, not '" + text + "'");
}

void run_job(const RunRequest& request, const supervisor::Controller& controller,
             const VerdictChannel& verdicts) {
  supervisor::Job job = request.job;
  if (is_submission(job.command)) submit(job.command);
  // A mistake in the user's rules shows now, and not a week later when the job fails.
  if (!request.report.rule_folders.empty()) try_rules(request.report);
  if (!request.hang_timeout.empty()) job.hang.timeout = hang_timeout(request.hang_timeout);
  job.alarms = {.fail_on = parse_fail_on(source_of("fail-on", request.fail_on), request.fail_on),
                .find = [&](const auto& folder) { return alarms_in(folder, request.report); },
                .tell = [&](const auto& folder) { tell_alarms(folder, request.report, verdicts); }};
  job.collect = [](const auto& folder) {
    analyzer::keep_dumps(folder, supervisor::own_variables());
  };
  if (!request.group.empty()) job.group = group_named(request.group);
  warn_of_doomed_profilers(job, request.report);
  prepare_variables_for_job();
  const auto report = [&](const std::filesystem::path& folder) {
    analyzer::keep_ctest_record(folder);
    report_once(folder, request.report, verdicts);
  };
  supervisor::supervise(job, report, controller);
}

}  // namespace cutriage::pipeline
