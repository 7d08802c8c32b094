#include "analyzer/verdict/run_verdict.h"

#include <algorithm>

#include "analyzer/model/event_fields.h"
#include "analyzer/verdict/bystanders.h"
#include "analyzer/verdict/first_cause.h"
#include "analyzer/verdict/runs.h"

namespace cutriage::analyzer {

std::vector<Event> keep_last_run(Matcher& matcher, Evidence& job) {
  std::vector<Event> quoted = matcher.prepare(job);
  // --fail-on ends a job for an event of any of its runs.
  const auto was_ended_on_request = [](const Event& each) {
    return !text_field(each, "failed_on").empty();
  };
  if (std::ranges::none_of(job.events, was_ended_on_request))
    set_aside_earlier_runs(matcher.traits_of(job), job);
  return quoted;
}

RunVerdict judge_run(Matcher& matcher, const Evidence& run, bool stops_follow,
                     MatchOptions options) {
  RunVerdict verdict{matcher.match(run, options)};
  const std::vector<Finding>& findings = verdict.matches.findings;
  verdict.links = link_findings(findings, run);
  for (std::size_t i = 0; i < findings.size(); ++i) {
    if (verdict.links[i] <= Link::harmless) verdict.standing.push_back(findings[i]);
  }
  demote_bystanders(verdict.standing, run, stops_follow);
  if (run.failed == false) return verdict;
  std::vector<Finding> chain;
  std::ranges::copy_if(verdict.standing, std::back_inserter(chain),
                       [](const Finding& each) { return each.role != Role::harmless; });
  verdict.failures = first_causes(std::move(chain), run);
  return verdict;
}

}  // namespace cutriage::analyzer
