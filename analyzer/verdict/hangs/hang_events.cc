#include "analyzer/verdict/hangs/hang_events.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include "analyzer/logs/watchdog_lines.h"
#include "analyzer/model/frame_names.h"
#include "analyzer/verdict/hangs/holdup_events.h"
#include "analyzer/verdict/hangs/merge_stacks.h"
#include "analyzer/verdict/hangs/odd_position.h"
#include "analyzer/verdict/hangs/stuck_threads.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t most_with_threads = 64;
constexpr std::size_t most_pids = 4;

bool is_timeout(const Event& event) {
  return event.kind == "collective_timeout" || event.kind == "collective_state";
}

bool has_timeouts(const Evidence& evidence) {
  return std::ranges::any_of(evidence.events, is_timeout) ||
         std::ranges::any_of(evidence.parts, has_timeouts);
}

// A kept part's timeouts also count for the ranks in its Roster::alike.
std::vector<Event> timeouts_of(const Evidence& evidence) {
  std::vector<Event> timeouts;
  std::ranges::copy_if(evidence.events, std::back_inserter(timeouts), is_timeout);
  for (const Evidence& part : evidence.parts) {
    const std::vector<Origin>& ranks = part.roster.present;
    for (const Event& event : part.events | std::views::filter(is_timeout)) {
      Event& copy = timeouts.emplace_back(event);
      const std::size_t place =
          std::ranges::find(ranks, event.origin.rank, &Origin::rank) - ranks.begin();
      for (const std::vector<Origin>& alike : part.roster.alike) {
        if (place < alike.size())
          copy.echoes.emplace(alike[place].rank.value_or(0), alike[place].host);
      }
    }
  }
  return timeouts;
}

// A process may have been given its rank after it started, or have only NCCL's.
void settle_ranks(const Evidence& evidence, LiveStacks& live_stacks) {
  std::map<LiveStacks::ProcessKey, int> ranks;
  for (const CollectiveLog& log : live_stacks.logs) {
    if (log.origin.rank && log.origin.pid) ranks.try_emplace(key_of(log.origin), *log.origin.rank);
  }
  const auto has_rank = [](const LiveProcess& each) { return each.origin.rank.has_value(); };
  if (std::ranges::any_of(live_stacks.processes, has_rank)) return;
  for (const Process& process : evidence.processes) {
    if (process.origin.rank) ranks[key_of(process.origin)] = *process.origin.rank;
  }
  for (LiveProcess& process : live_stacks.processes) {
    const auto found = ranks.find(key_of(process.origin));
    if (found != ranks.end()) process.origin.rank = found->second;
  }
}

std::vector<int> known_ranks(const Evidence& evidence) {
  std::set<int> ranks;
  for (const auto* origins : {&evidence.roster.present, &evidence.roster.absent}) {
    for (const Origin& origin : *origins) ranks.insert(origin.rank.value_or(-1));
  }
  for (const Event& event : evidence.events) ranks.insert(event.origin.rank.value_or(-1));
  for (const Evidence& part : evidence.parts) {
    for (const int rank : known_ranks(part)) ranks.insert(rank);
  }
  ranks.erase(-1);
  return {ranks.begin(), ranks.end()};
}

std::string name_group(const std::vector<Position*>& group) {
  std::vector<int> ranks;
  std::vector<int> pids;
  for (const Position* position : group) {
    const Origin& origin = position->process->origin;
    if (origin.rank) ranks.push_back(*origin.rank);
    if (pids.size() < most_pids) pids.push_back(origin.pid.value_or(0));
  }
  if (!ranks.empty()) return name_ranks(ranks);
  return fmt::format("{} {}{}", group.size() == 1 ? "process" : "processes", fmt::join(pids, ", "),
                     group.size() > pids.size() ? " and more" : "");
}

// Where all wait for one rank, their lines do not matter.
std::string position_story(const Position& position, bool with_any_line = false) {
  const Stack& outline = position.wait->outline;
  const auto own = std::ranges::find(outline.rbegin(), outline.rend(), "", &Frame::kind);
  if ((position.kind == Wait::ranks && !with_any_line) || own == outline.rend())
    return position.doing;
  const std::string place = frame_place(*own);
  return fmt::format("{}, in {}{}", position.doing, frame_label(*own),
                     place.empty() ? "" : " (" + place + ")");
}

// Ranks that use NCCL too show that in their collectives.
bool uses_only_gloo(const LiveProcess& process, const LiveStacks& live_stacks) {
  const auto has_thread = [&](std::string_view name) {
    return std::ranges::any_of(process.threads,
                               [&](const LiveThread& each) { return contains(each.name, name); });
  };
  return has_thread("gloo") && !has_thread("nccl") &&
         std::ranges::count(live_stacks.logs, CollectiveLog::recording, &CollectiveLog::source) ==
             0;
}

class Comparison {
 public:
  Comparison(Evidence& evidence, LiveStacks& live_stacks)
      : evidence_(&evidence), live_stacks_(&live_stacks), positions_(live_stacks) {}

  RanksCompared run() {
    const bool has_hung = live_stacks_->occasion == LiveStacks::hang;
    const bool is_stuck = has_hung || has_timeouts(*evidence_);
    WaitsCompared waits =
        compare_waits(*live_stacks_, positions_, is_stuck, known_ranks(*evidence_));
    OddPosition position = find_odd_position(positions_, *live_stacks_);
    // Stacks that single out a rank say more than dumps that do not.
    if (has_hung && waits.odd.empty() && position.how == OddPosition::outside)
      waits = {.flight_dumps = std::move(waits.flight_dumps)};
    RanksCompared result{.odd = waits.odd, .suspects = waits.suspects, .waits = waits.chain};
    if (waits.odd_collective) {
      add_odd_collective(*waits.odd_collective, waits);
    } else if (has_hung || (live_stacks_->occasion == LiveStacks::dump && stands_out(position))) {
      mark_odd(position, result);
      if (has_hung && !position.chain.empty()) result.waits = position.chain;
    }
    if (waits.flight_dumps) events_.push_back(std::move(*waits.flight_dumps));
    if (live_stacks_->last_hang)
      add_hang(*live_stacks_->last_hang, waits.odd_collective ? OddPosition() : position);
    if (live_stacks_->occasion == LiveStacks::stop_signal) add_stop(position);
    give_threads();
    for (const Position* each : positions_.principals()) {
      const auto rank = each->process->origin.rank;
      if (rank && has_hung)
        stories_[*rank] = {each->process->origin,
                           position_story(*each, position.how == OddPosition::differ)};
    }
    result.tree = merge_stacks(positions_);
    result.events = std::move(events_);
    for (auto& entry : stories_) result.stories.push_back(std::move(entry.second));
    return result;
  }

 private:
  // In a job that may be running well, ranks are in different places by chance.
  static bool stands_out(const OddPosition& position) {
    const auto is_moving = [](const Position* each) { return each->thread->is_moving; };
    return position.how == OddPosition::outside && std::ranges::none_of(position.odd, is_moving) &&
           std::ranges::none_of(position.usual, is_moving);
  }

  void mark_odd(const OddPosition& position, RanksCompared& result) const {
    std::vector<Position*> marked = position.is_tie ? positions_.principals() : position.odd;
    if (!position.is_tie) std::ranges::copy(position.also_odd, std::back_inserter(marked));
    std::vector<int>& ranks = position.is_tie ? result.suspects : result.odd;
    for (Position* each : marked) {
      each->is_odd = !position.is_tie;
      if (const std::optional<int> rank = each->process->origin.rank) ranks.push_back(*rank);
    }
    std::ranges::sort(ranks);
    if (live_stacks_->occasion == LiveStacks::hang && !position.absent_ranks.empty())
      result.suspects = position.absent_ranks;
  }

  void describe(const Position& position, Event& event) const {
    event.stack = live_stacks_->stacks[position.thread->stack];
    event.fields["doing"] = position.doing;
    event.fields["wait"] = std::string(name_of(position.kind));
    event.fields["moving"] = position.thread->is_moving;
    if (event.kind != "where_stopped") add_blocker(position, positions_, *live_stacks_, event);
    const auto call = live_stacks_->calls_in_flight.find(key_of(position.process->origin));
    if (call != live_stacks_->calls_in_flight.end() && !call->second.empty() &&
        position.wait->may_be_for_ranks()) {
      event.fields["in_flight"] = call->second;
    }
  }

  Event event_of_group(const char* kind, const std::vector<Position*>& group) const {
    Event event{.kind = kind, .recorded = true};
    event.fields["ranks_seen"] = static_cast<double>(positions_.principals().size());
    if (group.empty()) return event;
    describe(*group.front(), event);
    event.fields["who"] = name_group(group);
    event.fields["how_many"] = static_cast<double>(group.size());
    if (positions_.principals().size() == 1) event.origin = group.front()->process->origin;
    return event;
  }

  [[nodiscard]] Origin origin_of_rank(int rank) const {
    for (const auto* origins : {&evidence_->roster.present, &evidence_->roster.absent}) {
      const auto found = std::ranges::find(*origins, rank, &Origin::rank);
      if (found != origins->end()) return *found;
    }
    return {.rank = rank};
  }

  void add_hang(const Hang& hang, const OddPosition& position) {
    const std::vector<Position*> nobody;
    const bool has_odd = !hang.went_on && !position.odd.empty();
    Event event = event_of_group("hang", hang.went_on ? nobody
                                         : has_odd    ? position.odd
                                                      : position.usual);
    event.quotes.push_back(
        {fmt::format("no progress was seen for {:g} s", hang.seconds), hang.source});
    event.fields["seconds"] = hang.seconds;
    event.fields["ended_job"] = hang.ended_job;
    event.fields["got_over"] = hang.went_on;
    constexpr std::array hows{"", "outside", "differ", "absent", "minority"};
    if (!hang.went_on) event.fields["how"] = std::string(hows.at(position.how));
    if (!position.usual.empty())
      event.fields["on_gloo"] = uses_only_gloo(*position.usual.front()->process, *live_stacks_);
    if (has_odd) {
      const bool differs = position.how == OddPosition::differ;
      // A tie is told, and signed, by its lowest rank.
      if (position.is_tie) {
        event.fields["is_tie"] = true;
      } else {
        event.origin = position.odd.front()->process->origin;
      }
      if (!differs && !position.also_odd.empty())
        event.fields["also"] = name_group(position.also_odd);
      event.fields["others"] = name_group(position.usual);
      event.fields["others_doing"] = position_story(*position.usual.front(), differs);
    } else if (!hang.went_on && position.how == OddPosition::absent) {
      const std::vector<int>& absent = position.absent_ranks;
      event.fields["absent"] = name_ranks(absent);
      const bool are_few = absent.size() == 1 || absent.size() < positions_.principals().size();
      event.origin = are_few ? origin_of_rank(absent.front()) : Origin();
    }
    events_.push_back(std::move(event));
  }

  void add_stop(const OddPosition& position) {
    if (position.usual.empty()) return;
    Event event = event_of_group("where_stopped", position.usual);
    event.quotes.push_back(
        {fmt::format("the stack is that of {}, at the signal", name_group(position.usual)),
         live_stacks_->source});
    events_.push_back(std::move(event));
  }

  void add_odd_collective(Event event, const WaitsCompared& waits) {
    if (event.origin.rank && !event.origin.pid && event.origin.host.empty())
      event.origin = origin_of_rank(*event.origin.rank);
    for (const int rank : waits.odd) {
      Position* position = positions_.of_rank(rank);
      if (position == nullptr) continue;
      position->is_odd = true;
      if (rank != waits.odd.front()) continue;
      describe(*position, event);
      event.origin = position->process->origin;
    }
    for (const auto& [rank, story] : waits.stories) stories_[rank] = {{.rank = rank}, story};
    events_.push_back(std::move(event));
  }

  void give_threads() {
    std::vector<Process>& processes = evidence_->processes;
    std::map<LiveStacks::ProcessKey, std::size_t> recorded;
    for (std::size_t i = 0; i < processes.size(); ++i) recorded[key_of(processes[i].origin)] = i;
    std::set<std::pair<std::size_t, bool>> shown;
    const bool is_small = positions_.all().size() <= most_with_threads;
    for (const Position& position : positions_.all()) {
      const bool has_room = position.is_odd || shown.size() < most_with_threads;
      const bool is_shown =
          is_small || (has_room && shown.insert({position.place, position.is_odd}).second);
      if (!is_shown && live_stacks_->occasion != LiveStacks::dump) continue;
      const LiveProcess& live = *position.process;
      const auto [entry, is_new] = recorded.try_emplace(key_of(live.origin), processes.size());
      if (is_new) processes.push_back({live.origin, live.command});
      Process& process = processes[entry->second];
      process.resident = live.resident;
      process.doing = position.doing;
      std::vector<Thread>& threads = process.threads;
      if (std::ranges::any_of(threads, &Thread::crashed)) continue;
      threads.clear();
      for (const LiveThread& thread : live.threads) {
        threads.insert(&thread == position.thread ? threads.begin() : threads.end(),
                       {thread.tid, thread.name, false, live_stacks_->stacks[thread.stack]});
      }
    }
    std::ranges::stable_partition(processes,
                                  [](const Process& each) { return !each.threads.empty(); });
  }

  Evidence* evidence_;
  LiveStacks* live_stacks_;
  Positions positions_;
  std::map<int, RankStory> stories_;
  std::vector<Event> events_;
};

}  // namespace

RanksCompared compare_ranks(Evidence& evidence, const FrameClassifier& frames) {
  if (!evidence.live_stacks && !has_timeouts(evidence)) return {};
  LiveStacks& live_stacks = live_stacks_of(evidence);
  add_watchdog_logs(timeouts_of(evidence), live_stacks);
  for (Stack& stack : live_stacks.stacks) frames.classify(stack, evidence.environment);
  settle_ranks(evidence, live_stacks);
  return Comparison(evidence, live_stacks).run();
}

void add_hang_events(std::vector<Event> events, Evidence& evidence) {
  // An odd collective explains the timeouts, and so the aborts after them.
  for (Event& event : events) {
    const auto place = event.kind == "odd_collective"
                           ? std::ranges::find_if(evidence.events, is_timeout)
                           : evidence.events.end();
    evidence.events.insert(place, std::move(event));
  }
}

void retell(std::vector<RankStory> better, std::vector<RankStory>& stories) {
  std::map<std::optional<int>, RankStory*> untold;
  for (RankStory& each : better) untold[each.origin.rank] = &each;
  for (RankStory& each : stories) {
    if (auto found = untold.extract(each.origin.rank))
      each.story = std::move(found.mapped()->story);
  }
  for (const auto& entry : untold) stories.push_back(std::move(*entry.second));
}

}  // namespace cutriage::analyzer
