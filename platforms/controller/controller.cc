#include "platforms/controller/controller.h"

#include <algorithm>

#include "analyzer/triage/triage.h"
#include "lib/text/plain_text.h"
#include "pipeline/analysis.h"
#include "pipeline/output.h"
#include "supervisor/launch/launch.h"

namespace cutriage::controller {

void run_job(const pipeline::RunRequest& request, const Options& options) {
  supervisor::let_signals_end_pid_1();
  const bool anonymize = request.report.output.anonymize;
  Outcome outcome(options, anonymize);
  outcome.disown_earlier_summary();
  pipeline::VerdictChannel verdicts{.deliver = std::bind_front(&Outcome::take_verdict, &outcome)};
  if (outcome.is_wanted())
    verdicts.summarize = [&](const auto& report) { return verdict_of(report, anonymize); };
  try {
    pipeline::run_job(request,
                      {.begin = std::bind_front(&Outcome::begin, &outcome),
                       .note_ending = std::bind_front(&Outcome::note_ending, &outcome),
                       .end = std::bind_front(&Outcome::end, &outcome)},
                      verdicts);
  } catch (const supervisor::CannotExecute& error) {
    outcome.end_unstarted(error.what(), error.exit_code());
    throw;
  }
}

int should_retry(const std::vector<std::string>& paths, const pipeline::ReportOptions& options) {
  const analyzer::Triage job = analyzer::triage_of_one_job(pipeline::diagnose(paths, options));
  const bool can_help = analyzer::retry_can_help(job);
  const auto lasting = std::ranges::find(job.groups, false, &analyzer::Group::retry);
  const std::string answer = job.groups.empty() ? "no failure found, so nothing to retry"
                             : can_help ? "a retry can help: " + job.groups.front().example.cause
                                        : "a retry will not help: " + lasting->example.cause;
  pipeline::write_output({}, "cutriage: " + printable(answer) + "\n");
  return can_help ? 0 : 1;
}

}  // namespace cutriage::controller
