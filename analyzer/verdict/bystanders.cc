#include "analyzer/verdict/bystanders.h"

#include <algorithm>
#include <set>

namespace cutriage::analyzer {
namespace {

bool is_own_failure(const Finding& finding) {
  return finding.standing == Standing::own && finding.role <= Role::symptom;
}

// A recording has no place in the log, but a crash or an exit is the last thing that a process
// does.
bool comes_after(const Event& later, const Event& earlier) {
  if (earlier.recorded) return false;
  if (later.recorded) return later.kind == "crash" || later.kind == "job";
  if (earlier.quotes.empty() || later.quotes.empty()) return false;
  const Quote& first = earlier.quotes.front();
  const Quote& second = later.quotes.front();
  if (first.source != second.source) return later.kind == "exit_status";
  // One message may go on over several lines, and say more there.
  const auto raised_at = number_of(earlier, "raised_at");
  return first.line < second.line && (!raised_at || raised_at != number_of(later, "raised_at"));
}

bool is_of(const Event& event, int rank) {
  return event.origin.rank == rank || event.echoes.contains(rank);
}

// An error that shows after a timeout may be why the collective never ended.
bool leads_to(const Finding& earlier, const Finding& later, const Evidence& evidence) {
  const Event& first = evidence.events[earlier.event];
  const Event& second = evidence.events[later.event];
  const Role strongest = earlier.standing == Standing::waiting ? Role::symptom : Role::root;
  return earlier.standing != Standing::own && later.role >= strongest && second.origin.rank &&
         is_of(first, *second.origin.rank) && comes_after(second, first) &&
         !later.traits.is_independent;
}

// Whether `own` is another rank's failure, which nothing shows to have come after the wait.
bool is_waited_for(const Finding& own, const Finding& waiting, const Evidence& evidence) {
  const Event& failure = evidence.events[own.event];
  const Event& wait = evidence.events[waiting.event];
  return is_own_failure(own) && failure.origin.rank && wait.origin.rank &&
         failure.origin.rank != wait.origin.rank && !failure.quotes.empty() &&
         !wait.quotes.empty() &&
         (failure.quotes.front().source != wait.quotes.front().source ||
          failure.quotes.front().line < wait.quotes.front().line);
}

bool is_an_exit(const Finding& finding, const Evidence& evidence) {
  const Event& event = evidence.events[finding.event];
  return finding.standing == Standing::own && event.kind == "exit_status" && event.origin.rank;
}

// A rank that exited without reporting a lost connection failed before the ranks that report one.
void put_exits_first(std::vector<Finding>& findings, const Evidence& evidence) {
  const auto saw_peer_go = [](const Finding& each) {
    return each.standing == Standing::saw_peer_go;
  };
  const bool are_all_known = std::ranges::none_of(findings, [&](const Finding& each) {
    return saw_peer_go(each) && !evidence.events[each.event].origin.rank;
  });
  const bool any_saw = std::ranges::any_of(findings, saw_peer_go);
  for (Finding& finding : findings) {
    if (finding.role != Role::follow_on) continue;
    if (any_saw && are_all_known && is_an_exit(finding, evidence)) finding.precedence = -2;
    if (finding.standing == Standing::silent) finding.precedence = -1;
  }
}

}  // namespace

void demote_bystanders(std::vector<Finding>& findings, const Evidence& evidence,
                       bool stops_follow) {
  std::vector<Finding> signs;
  std::ranges::copy_if(findings, std::back_inserter(signs),
                       [](const Finding& each) { return each.standing != Standing::own; });
  for (Finding& finding : findings) {
    if (finding.role == Role::harmless) continue;
    if (stops_follow && finding.standing == Standing::told_to_stop) {
      finding.role = Role::follow_on;
      finding.precedence = 1;
    }
    if (finding.standing != Standing::own) continue;
    const auto sign = std::ranges::find_if(
        signs, [&](const Finding& each) { return leads_to(each, finding, evidence); });
    if (sign == signs.end()) continue;
    finding.role = Role::follow_on;
    finding.standing = sign->standing;
    finding.story = sign->story;
    finding.precedence = 1;
  }
  for (Finding& finding : findings) {
    const auto explains = [&](const Finding& own) { return is_waited_for(own, finding, evidence); };
    if (finding.standing == Standing::waiting && finding.role < Role::follow_on &&
        std::ranges::any_of(findings, explains)) {
      finding.role = Role::follow_on;
    }
  }
  put_exits_first(findings, evidence);
}

Origin first_to_fail(const Finding& best, const std::vector<Finding>& findings,
                     const Evidence& evidence) {
  Origin origin = best.diagnosis.origin;
  const std::vector<Origin>& ranks = evidence.roster.present;
  if (best.standing == Standing::saw_peer_go && (ranks.size() > 1 || !evidence.parts.empty()))
    return {};
  // Not every line has a rank. The launcher may have named a single rank.
  std::set<std::optional<int>> named;
  for (const Finding& finding : findings) {
    const Event& event = evidence.events[finding.event];
    if (is_an_exit(finding, evidence) ||
        (finding.standing == Standing::saw_peer_go && !event.origin.rank))
      named.insert(event.origin.rank);
  }
  if (!origin.rank && !origin.pid && best.standing == Standing::own && named.size() == 1)
    origin.rank = *named.begin();
  const auto listed = std::ranges::find(ranks, origin.rank, &Origin::rank);
  if (!origin.rank || listed == ranks.end()) return origin;
  if (!origin.pid) origin.pid = listed->pid;
  if (origin.host.empty()) origin.host = listed->host;
  origin.local_rank = listed->local_rank;
  return origin;
}

}  // namespace cutriage::analyzer
