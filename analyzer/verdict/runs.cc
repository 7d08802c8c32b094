#include "analyzer/verdict/runs.h"

#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <utility>

#include "analyzer/model/test_frames.h"
#include "analyzer/verdict/timeline.h"

namespace cutriage::analyzer {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

struct Moment {
  const Event* event;
  EventTraits traits;
};
using Timeline = std::span<const Moment>;

bool is_failure(const Moment& each) {
  return each.traits.ending != Ending::none && each.traits.ending != Ending::success;
}

// Whether other ranks, a launcher or a parent go on to report the failure at the front.
bool is_answered(Timeline from) {
  const Moment& end = from.front();
  if (!is_failure(end)) return false;
  const bool is_launchers = end.traits.ending == Ending::launcher;
  for (const Moment& each : from.subspan(1)) {
    if (work_between(*end.event, *each.event) >= buffered_lines) break;
    if (each.traits.reacts) return true;
    if (is_launchers && (each.traits.starts_run || is_failure(each))) break;
  }
  return false;
}

// A start that nothing follows may be only a late line of the run before.
bool is_real_start(Timeline from) {
  return from.front().traits.starts_run &&
         (work_after(*from.front().event) >= few_lines || std::ranges::any_of(from, is_failure));
}

// A main program ends once, and a shell reports each command once. Ranks fail alike.
bool is_another_command(const Moment& end, const Moment& next) {
  const Ending first = end.traits.ending;
  const Ending second = next.traits.ending;
  if (first == Ending::shell) return second == Ending::main || second == Ending::shell;
  // Another node's ranks may fail right after this node's launcher has given up.
  constexpr double some_output = 0.25;
  if (first == Ending::launcher) {
    return second == Ending::main && end.event->kind == "exit_status" &&
           work_between(*end.event, *next.event) >= some_output;
  }
  const bool are_alike =
      !end.event->recorded && quote_of(*end.event).text == quote_of(*next.event).text;
  return first == Ending::main && second == Ending::main && !are_alike;
}

bool is_outlived(const Moment& end, double work) {
  return is_failure(end) && end.traits.ending != Ending::process && work >= end.traits.grace;
}

// The place after the ending, and after the other events of its line and its exception's text.
std::size_t end_of_report(Timeline timeline, std::size_t end) {
  const Event& ending = *timeline[end].event;
  const std::uint64_t line = quote_of(ending).line;
  std::size_t after = end + 1;
  for (std::size_t i = after; i < timeline.size() && !is_failure(timeline[i]); ++i) {
    const Event& each = *timeline[i].event;
    if (timeline[i].traits.starts_run) break;
    if (are_in_one_log(ending, each) &&
        (quote_of(each).line == line || number_of(each, "raised_at") == static_cast<double>(line)))
      after = i + 1;
  }
  return after;
}

// The places at which a new run begins. The last may be the timeline's size.
std::vector<std::size_t> cuts_in(Timeline timeline, bool has_succeeded) {
  std::vector<std::size_t> cuts;
  std::optional<std::size_t> end;  // of the current run
  for (std::size_t at = 0; at < timeline.size(); ++at) {
    const Moment& here = timeline[at];
    if (end) {
      const Moment& ending = timeline[*end];
      const bool is_next = is_another_command(ending, here);
      if (is_next || is_real_start(timeline.subspan(at)) ||
          is_outlived(ending, work_between(*ending.event, *here.event))) {
        cuts.push_back(is_next ? end_of_report(timeline, *end) : at);
        end.reset();
      }
    }
    const Ending ending = here.traits.ending;
    const bool is_minor = ending == Ending::success || ending == Ending::process;
    if (ending == Ending::none || (end && is_minor)) continue;
    end = is_answered(timeline.subspan(at)) ? std::nullopt : std::optional(at);
  }
  if (end && is_outlived(timeline[*end], has_succeeded ? never : work_after(*timeline[*end].event)))
    cuts.push_back(end_of_report(timeline, *end));
  return cuts;
}

// Events that have a time share a timeline. Any other log has its own.
std::map<std::string, std::vector<Moment>> timelines_of(std::span<const Event> events,
                                                        std::span<const EventTraits> traits) {
  std::map<std::string, std::vector<Moment>> timelines;
  for (std::size_t i = 0; i < events.size(); ++i) {
    const Event& event = events[i];
    if (event.recorded ? event.kind != "crash" : quote_of(event).line == 0) continue;
    timelines[event.fields.contains("seen_at") ? "" : "log " + quote_of(event).source].push_back(
        {&event, traits[i]});
  }
  for (auto& [name, moments] : timelines) {
    std::ranges::stable_sort(moments, {}, [](const Moment& each) {
      return std::pair(number_of(*each.event, "seen_at").value_or(0), quote_of(*each.event).line);
    });
  }
  return timelines;
}

// When each run of the timeline failed, from the last run back.
std::map<std::size_t, double> times_of_failures(Timeline timed, std::span<const Event> events,
                                                std::span<const std::size_t> later_runs) {
  std::map<std::size_t, double> times;
  for (const Moment& each : timed) {
    if (is_failure(each))
      times.emplace(later_runs[each.event - events.data()],
                    number_of(*each.event, "seen_at").value_or(0));
  }
  return times;
}

// A recorded process belongs to the run in which it crashed. One that exited with an error belongs
// to the last run that had failed by then.
void place_processes(Timeline timed, std::span<const Event> events,
                     std::span<std::size_t> later_runs) {
  const std::map<std::size_t, double> failures = times_of_failures(timed, events, later_runs);
  const auto job = std::ranges::find(events, "job", &Event::kind);
  std::map<std::optional<int>, std::size_t> by_pid;
  for (const Event& event : events) {
    if (!event.recorded || job == events.end() || event.origin.pid == job->origin.pid) continue;
    if (event.kind == "crash") by_pid[event.origin.pid] = later_runs[&event - events.data()];
    if (event.kind != "process" || number_of(event, "exit_code").value_or(0) == 0) continue;
    const double exited = number_of(event, "seen_at").value_or(never) +
                          number_of(event, "seconds_before_end").value_or(never);
    const auto run =
        std::ranges::find_if(failures, [&](const auto& each) { return each.second <= exited; });
    const bool ended_job = number_of(event, "exit_code") == number_of(*job, "exit_code") &&
                           number_of(*job, "seen_at").value_or(never) - exited < 1;
    if (run != failures.end() && !(ended_job && run == failures.begin()))
      by_pid.emplace(event.origin.pid, run->first);
  }
  for (std::size_t i = 0; i < events.size(); ++i) {
    const auto process = by_pid.find(events[i].origin.pid);
    if (events[i].recorded && process != by_pid.end()) later_runs[i] = process->second;
  }
}

}  // namespace

std::vector<std::size_t> runs_after(std::span<const Event> events,
                                    std::span<const EventTraits> traits, bool has_succeeded) {
  std::vector<std::size_t> later_runs(events.size());
  auto timelines = timelines_of(events, traits);
  for (const auto& [name, timeline] : timelines) {
    const std::vector<std::size_t> cuts = cuts_in(timeline, has_succeeded);
    for (std::size_t at = 0; at < timeline.size(); ++at)
      later_runs[timeline[at].event - events.data()] =
          cuts.end() - std::ranges::upper_bound(cuts, at);
  }
  place_processes(timelines[""], events, later_runs);
  return later_runs;
}

void set_aside_earlier_runs(std::span<const EventTraits> traits, Evidence& job) {
  const std::vector<std::size_t> later_runs = runs_after(job.events, traits, job.failed == false);
  if (later_runs.empty()) return;
  std::vector<Evidence> runs(std::ranges::max(later_runs), {.environment = job.environment});
  std::vector<Event> events = std::exchange(job.events, {});
  for (std::size_t i = 0; i < events.size(); ++i) {
    if (later_runs[i] != 0) runs[runs.size() - later_runs[i]].events.push_back(events[i]);
    if (later_runs[i] == 0 || describes_machine(events[i]))
      job.events.push_back(std::move(events[i]));
  }
  std::ranges::move(runs, std::back_inserter(job.earlier_runs));
}

void close_run(std::span<const EventTraits> traits, Evidence& run) {
  // The run's last ending, or else its last event.
  double ending = never;
  double last = never;
  for (std::size_t i = 0; i < run.events.size(); ++i) {
    const auto after = number_of(run.events[i], "progress_after");
    last = std::min(last, after.value_or(never));
    if (traits[i].ending != Ending::none) ending = std::min(ending, after.value_or(never));
  }
  for (Event& event : run.events) {
    event.fields["progress_after"] =
        std::max(work_after(event) - (ending != never ? ending : last), 0.0);
  }
}

}  // namespace cutriage::analyzer
