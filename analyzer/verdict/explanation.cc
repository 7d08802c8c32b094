#include "analyzer/verdict/explanation.h"

#include <fmt/format.h>

#include <algorithm>

namespace cutriage::analyzer {
namespace {

std::string basis_of(const Event& event) {
  if (event.recorded) return "recorded";
  const bool was_raised = event.fields.contains("traced") || event.fields.contains("raised_at") ||
                          event.kind == "crash" || event.kind == "uncaught_exception";
  return was_raised ? "raised" : "logged";
}

std::string place_on_chain(const Finding& finding, const RunVerdict& verdict) {
  if (verdict.failures.empty()) return "no verdict: the job exited with 0";
  const Finding& best = verdict.failures.front();
  if (best.event == finding.event) return "won: the first cause on the chain to the ending";
  const auto linked = std::ranges::find(verdict.standing, finding.event, &Finding::event);
  if (linked->role != finding.role) return "lost: it answers another rank's failure";
  if (finding.diagnosis.cause == best.diagnosis.cause) return "on the chain: the same cause again";
  if (finding.role == best.role)
    return fmt::format("lost: on the chain, but {} comes first", best.rule->id);
  return fmt::format("lost: its role is {}, and that of {} is {}", name_of(finding.role),
                     best.rule->id, name_of(best.role));
}

std::string outcome_of(const Finding& finding, Link link, const RunVerdict& verdict) {
  if (link == Link::harmless) return "harmless";
  if (link == Link::got_past) return "lost: the job recovered from it";
  if (link == Link::outlived)
    return fmt::format("lost: work worth {:.0f} lines of progress followed",
                       finding.traits.work_after);
  if (link == Link::unconnected)
    return "lost: it was caught or only logged, and nothing ties it to the ending";
  return place_on_chain(finding, verdict);
}

}  // namespace

void add_explanation(const RunVerdict& verdict, const Evidence& run, std::size_t number,
                     std::vector<ExplainedEvent>& explanation) {
  const Matches& matches = verdict.matches;
  for (std::size_t index = 0; index < run.events.size(); ++index) {
    const Event& event = run.events[index];
    ExplainedEvent entry{number, event.kind, basis_of(event), quote_of(event)};
    if (const auto unmet = matches.unmet.find(index); unmet != matches.unmet.end()) {
      for (const Rule* rule : unmet->second) entry.unmet_rules.push_back(rule->id);
    }
    const auto found = std::ranges::find(matches.findings, index, &Finding::event);
    const auto explained = std::ranges::find(matches.explained, index, &Finding::event);
    if (found != matches.findings.end()) {
      entry.rule = found->rule->id;
      entry.outcome = outcome_of(*found, verdict.links[found - matches.findings.begin()], verdict);
    } else if (explained != matches.explained.end()) {
      entry.rule = explained->rule->id;
      entry.outcome = "lost: another rule explains the exception's text";
    }
    if (!event.quotes.empty() || !entry.rule.empty()) explanation.push_back(std::move(entry));
  }
}

void add_quoted_errors(std::span<const Event> quoted, std::vector<ExplainedEvent>& explanation) {
  for (const Event& event : quoted) {
    explanation.push_back({.kind = event.kind,
                           .basis = "quoted",
                           .quote = quote_of(event),
                           .outcome = "ignored: the line only quotes an error"});
  }
}

}  // namespace cutriage::analyzer
