#include "analyzer/verdict/survived.h"

#include <algorithm>
#include <map>
#include <set>

#include "analyzer/model/event_fields.h"
#include "analyzer/verdict/timeline.h"

namespace cutriage::analyzer {
namespace {

// One error may be recorded, logged and raised, and give several events of each.
struct Tally {
  const Finding* first;
  std::map<std::string, std::uint64_t> counts;  // by kind of event, and whether it was recorded
};

bool was_survived(const Finding& finding, Link link, const RunVerdict& verdict,
                  const Evidence& run) {
  if (finding.role > Role::symptom || finding.of_event.reacts) return false;
  if (verdict.failures.empty()) return true;
  // What a dying process prints after its error, it has not survived.
  const Finding& fatal = verdict.failures.front();
  return !is_on_chain(link) && (fatal.of_event.ending == Ending::none ||
                                !is_before(run.events[fatal.event], run.events[finding.event]));
}

bool is_early_stop(const Finding& finding) {
  return finding.traits.alarm == "stop" && !finding.traits.got_past;
}

}  // namespace

std::vector<Survived> survived_in(const RunVerdict& verdict, const Evidence& run) {
  std::vector<Tally> tallies;
  std::map<std::string, std::size_t> places;
  for (std::size_t i = 0; i < verdict.links.size(); ++i) {
    const Finding& finding = verdict.matches.findings[i];
    if (!was_survived(finding, verdict.links[i], verdict, run)) continue;
    const Event& event = run.events[finding.event];
    const std::string kind = finding.diagnosis.cause + " " + text_field(event, "exception");
    const auto [place, is_new] = places.try_emplace(kind, tallies.size());
    if (is_new) tallies.push_back({&finding});
    tallies[place->second].counts[event.kind + (event.recorded ? " recorded" : "")] += event.count;
  }
  const bool left_early =
      run.failed == false && std::ranges::any_of(verdict.standing, is_early_stop);
  std::vector<Survived> survived;
  for (const Tally& tally : tallies) {
    const auto most =
        std::ranges::max_element(tally.counts, {}, [](const auto& each) { return each.second; });
    const Finding& first = *tally.first;
    const Event& event = run.events[first.event];
    const bool is_hang = event.kind == "hang" || event.kind == "odd_collective";
    survived.push_back({first.diagnosis.cause, first.diagnosis.summary, most->second,
                        quote_of(event),
                        left_early && (is_hang || first.standing == Standing::told_to_stop)});
  }
  return survived;
}

void add_alarms(const RunVerdict& verdict, std::vector<Alarm>& alarms) {
  std::set<std::string> kinds;
  // The first cause tells a failure best, and the other findings of its kind only repeat it.
  const auto add = [&](const Finding& finding, bool was_got_past) {
    const Alarm alarm{finding.traits.alarm, finding.diagnosis.cause, finding.diagnosis.summary,
                      was_got_past};
    if (alarm.kind.empty() || !kinds.insert(alarm.kind).second) return;
    // A job is stopped once, though its log and its recording may put that in different runs.
    if (alarm.kind == "stop")
      std::erase_if(alarms, [](const Alarm& each) { return each.kind == "stop"; });
    alarms.push_back(alarm);
  };
  for (const Finding& finding : verdict.failures) add(finding, false);
  for (const bool on_chain : {true, false}) {
    for (std::size_t i = 0; i < verdict.links.size(); ++i) {
      const Finding& finding = verdict.matches.findings[i];
      const bool has_ended = finding.of_event.ending != Ending::none;
      const bool stands = is_on_chain(verdict.links[i]) || finding.traits.lasts ||
                          (has_ended && finding.standing == Standing::own);
      if (stands == on_chain) add(finding, !stands);
    }
  }
}

}  // namespace cutriage::analyzer
