#include "analyzer/verdict/first_part.h"

#include <algorithm>

#include "analyzer/verdict/rank_stories.h"
#include "analyzer/verdict/run_verdict.h"

namespace cutriage::analyzer {
namespace {

// Why a part may have been the first to fail, best reason first. Only among equals do clocks
// decide.
enum class Claim : std::uint8_t {
  primary,
  root,
  symptom,
  root_and_stopped,
  exited,
  waited,
  symptom_and_stopped,
  stopped_from_outside,
  saw_peer_go,
  stopped_by_launcher,
  none
};

struct Judged {
  std::vector<Finding> findings;
  bool was_stopped = false;
  Claim own_claim = Claim::none;  // if being told to stop is left aside
};

// No error of another rank explains a fault. An abort may be how a library gives up on a peer.
bool is_recorded_fault(const Event& event) {
  const auto signal = event.fields.find("signal");
  return event.recorded && event.kind == "crash" && signal != event.fields.end() &&
         signal->second != Value(std::string("SIGABRT"));
}

Claim claim_of(const Finding& best, const Event& event, bool was_stopped) {
  if (best.role == Role::primary) return Claim::primary;
  if (best.standing == Standing::waiting) return Claim::waited;
  if (best.standing == Standing::saw_peer_go) return Claim::saw_peer_go;
  if (best.standing != Standing::own) return Claim::none;
  if (best.role == Role::root || (is_recorded_fault(event) && !was_stopped))
    return was_stopped ? Claim::root_and_stopped : Claim::root;
  if (best.role == Role::symptom) return was_stopped ? Claim::symptom_and_stopped : Claim::symptom;
  return was_stopped ? Claim::none : Claim::exited;
}

Judged judge_part(Matcher& matcher, Evidence& part) {
  if (part.failed == false) return {};
  keep_last_run(matcher, part);
  RunVerdict verdict = judge_run(matcher, part, true);
  Judged judged{std::move(verdict.standing)};
  for (std::size_t i = 0; i < verdict.links.size(); ++i) {
    const Finding& each = verdict.matches.findings[i];
    judged.was_stopped |= is_on_chain(verdict.links[i]) &&
                          each.standing == Standing::told_to_stop && each.role <= Role::root;
  }
  const std::vector<Finding>& failures = verdict.failures;
  if (!failures.empty())
    judged.own_claim =
        claim_of(failures.front(), part.events[failures.front().event], judged.was_stopped);
  return judged;
}

// A time limit's signal reaches some ranks before others, which then lose their connections. Only
// the clocks tell that from a launcher's answer to a lost rank, unless that rank has fallen silent.
bool do_stops_follow(const std::vector<Judged>& parts, const Evidence& evidence) {
  const auto failed_unprompted = [](const Judged& each) {
    return !each.was_stopped && each.own_claim != Claim::none;
  };
  const auto first_stopped = std::ranges::find_if(parts, &Judged::was_stopped);
  const bool is_any_silent = std::ranges::count(evidence.events, "silent_ranks", &Event::kind) != 0;
  return std::ranges::any_of(parts, [&](const Judged& each) {
    return failed_unprompted(each) && (each.own_claim != Claim::saw_peer_go || is_any_silent ||
                                       &each < std::to_address(first_stopped));
  });
}

Claim claim_in_job(const Judged& part, bool stops_follow) {
  if (!part.was_stopped || part.own_claim < Claim::stopped_from_outside) return part.own_claim;
  return stops_follow ? std::min(part.own_claim, Claim::stopped_by_launcher)
                      : Claim::stopped_from_outside;
}

void adopt(Evidence& part, Evidence& job) {
  std::ranges::move(job.events, std::back_inserter(part.events));
  job.events = std::move(part.events);
  job.host_memory = std::move(part.host_memory);
  job.environment = std::move(part.environment);
  job.command = std::move(part.command);
  std::ranges::move(job.metadata.excerpts, std::back_inserter(part.metadata.excerpts));
  job.metadata = std::move(part.metadata);
  std::ranges::move(part.tests, std::back_inserter(job.tests));
  job.roster.present = part.roster.present;
  job.earlier_runs = std::move(part.earlier_runs);
  // Pids repeat from host to host, and a search for one must find this part's.
  std::ranges::stable_partition(job.processes, [&](const Process& process) {
    return std::ranges::any_of(job.roster.present, [&](const Origin& each) {
      return each.host == process.origin.host && (!each.rank || each.rank == process.origin.rank);
    });
  });
}

}  // namespace

Narrowing narrow_to_first_part(Matcher& matcher, Evidence& evidence) {
  Narrowing narrowing;
  if (evidence.parts.empty()) return narrowing;
  std::vector<Judged> parts;
  for (Evidence& part : evidence.parts) {
    part.facts = evidence.facts;
    parts.push_back(judge_part(matcher, part));
    std::ranges::move(stories_of(parts.back().findings, part),
                      std::back_inserter(narrowing.stories));
  }
  narrowing.stops_follow = do_stops_follow(parts, evidence);
  const auto first = std::ranges::min_element(
      parts, {}, [&](const Judged& each) { return claim_in_job(each, narrowing.stops_follow); });
  adopt(evidence.parts[first - parts.begin()], evidence);
  return narrowing;
}

}  // namespace cutriage::analyzer
