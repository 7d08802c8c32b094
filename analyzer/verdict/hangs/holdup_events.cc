#include "analyzer/verdict/hangs/holdup_events.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "analyzer/model/frame_names.h"
#include "analyzer/rulebook/frame_kinds.h"
#include "analyzer/verdict/hangs/holdup.h"
#include "analyzer/verdict/hangs/wait_chain.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t most_odd_quoted = 3;

void set_ranks(Event& event, const char* field, const std::vector<int>& ranks) {
  if (!ranks.empty()) event.fields[field] = name_ranks(ranks);
}

class HoldupTeller {
 public:
  HoldupTeller(const LiveStacks& live_stacks, const WaitGraph& graph, const Holdup& holdup)
      : live_stacks_(&live_stacks), graph_(&graph), holdup_(&holdup) {
    for (const OddRank& each : holdup.odd) odd_.push_back(each.rank);
  }

  [[nodiscard]] WaitsCompared tell() const {
    WaitsCompared result{.odd = odd_,
                         .suspects = {holdup_->suspects.begin(), holdup_->suspects.end()},
                         .chain = chain_of(*holdup_, *graph_, *live_stacks_)};
    if (odd_.empty() && result.suspects.empty()) return result;
    std::size_t waiting = 0;
    for (const WaitLink& link : result.chain) {
      for (const int rank : link.ranks) result.stories[rank] = "waiting in " + some(link.operation);
      waiting += link.waits_for.empty() ? 0 : link.ranks.size();
    }
    for (const int rank : result.suspects) {
      if (!graph_->waits.contains(rank)) result.stories[rank] = "left no usable dump";
    }
    for (const OddRank& each : holdup_->odd) result.stories[each.rank] = story_of(each);
    Event& event = result.odd_collective.emplace(odd_.empty() ? of_suspects() : of_odd_ranks());
    set_ranks(event, "suspects", result.suspects);
    event.fields["waiting"] = static_cast<double>(waiting);
    if (!odd_.empty() && holdup_->odd.front().how == OddRank::extra) {
      const Operation& operation = *holdup_->odd.front().operation;
      for (const int rank : operation.absent)
        result.stories[rank] = "never entered " + label_of(operation);
    }
    return result;
  }

  // "all_reduce number 7 of DATA_PARALLEL_GROUP".
  [[nodiscard]] std::string label_of(const Operation& operation) const {
    const std::string name = operation_text(operation.entry, *live_stacks_);
    const std::string group = group_text(*operation.communicator);
    return (operation.is_exchange() ? "a " + name
                                    : fmt::format("{} number {}", name, operation.number)) +
           (group.empty() ? "" : " of " + group);
  }

 private:
  static std::string some(const std::string& operation) {
    return operation == "collective" ? "a collective" : operation;
  }

  [[nodiscard]] std::string story_of(const OddRank& odd) const {
    const std::string label = label_of(*odd.operation);
    switch (odd.how) {
      case OddRank::behind:
        return (odd.operation->is_exchange() ? "never answered " : "never entered ") + label;
      case OddRank::late:
        return "went on only after the others had timed out in " + label;
      case OddRank::unfinished:
        return "never finished " + label;
      case OddRank::unstarted:
        return "queued " + label + ", which never started";
      case OddRank::left_at:
        return "never got past " + label;
      case OddRank::short_of:
        return "stopped queueing after " + label;
      case OddRank::idle:
        return "has nothing queued, while its peers wait";
      case OddRank::silent:
        return "probably never entered " + label;
      default:
        return "waiting in " + some(own_text(odd));
    }
  }

  // Sizes are named only where the operations are the same.
  [[nodiscard]] bool differs_by_shape(const OddRank& odd) const {
    return odd.how == OddRank::another && operation_text(odd.own, *live_stacks_) ==
                                              operation_text(odd.operation->entry, *live_stacks_);
  }
  [[nodiscard]] std::string own_text(const OddRank& odd) const {
    return operation_text(odd.own, *live_stacks_, differs_by_shape(odd));
  }

  void add_quote(const CollectiveLog* log, Event& event) const {
    if (log == nullptr) return;
    Quote quote = log->quote;
    if (log->source == CollectiveLog::flight_recorder)
      quote.source = live_stacks_->dumps.at(rank_of(log)).source;
    if (quote.text.empty()) {
      quote.text =
          fmt::format("rank {} entered {} of {}{}", rank_of(log),
                      counted(log->entered, "collective"), log->communicator,
                      log->completed ? fmt::format(", and finished {}", *log->completed) : "");
    }
    if (std::ranges::count(event.quotes, quote) == 0) event.quotes.push_back(std::move(quote));
  }

  // A member of the communicator that is not odd, and has got furthest.
  [[nodiscard]] const CollectiveLog* witness_of(const Operation& operation) const {
    if (!operation.waiting.empty() && operation.witness != nullptr) return operation.witness;
    const CollectiveLog* best = nullptr;
    for (const CollectiveLog* log : operation.communicator->logs) {
      if (std::ranges::binary_search(odd_, rank_of(log))) continue;
      if (best == nullptr ||
          std::pair(log->completed, log->entered) > std::pair(best->completed, best->entered))
        best = log;
    }
    return best;
  }

  // Only a dump has stacks, and the operation may be known from the injector.
  void add_others_site(const Operation& operation, Event& event) const {
    if (operation.waiting.empty()) return;
    const std::uint32_t own = operation.entry.stack;
    const Stack& stack =
        live_stacks_
            ->stacks[own != 0 ? own
                              : graph_->waits.at(operation.waiting.front()).front()->entry.stack];
    const auto site = std::ranges::find_if(stack, is_users_python);
    if (site != stack.end())
      event.fields["others_site"] = fmt::format("{} ({})", frame_label(*site), frame_place(*site));
  }

  [[nodiscard]] Event event_in(const Operation& operation, const char* how) const {
    const Communicator& communicator = *operation.communicator;
    return {.kind = "odd_collective",
            .fields = {{"how", std::string(how)},
                       {"sequence", static_cast<double>(operation.number)},
                       {"operation", operation_text(operation.entry, *live_stacks_)},
                       {"label", label_of(operation)},
                       {"communicator", communicator.name},
                       {"group", group_text(communicator)},
                       {"from_injector", communicator.source == CollectiveLog::recording},
                       {"from_dumps", communicator.source == CollectiveLog::flight_recorder}},
            .recorded = true};
  }

  [[nodiscard]] Event of_suspects() const {
    if (holdup_->stalls.empty()) {
      const bool are_heard = std::ranges::any_of(
          holdup_->suspects, [&](int rank) { return graph_->waits.contains(rank); });
      return {
          .kind = "odd_collective",
          .fields = {{"how", std::string(are_heard ? "circle" : "unheard")}, {"from_dumps", true}},
          .recorded = true};
    }
    const Operation& operation = *holdup_->stalls.front();
    Event event = event_in(operation, "stalled");
    set_ranks(event, "others", operation.present);
    add_quote(operation.witness, event);
    event.stack = live_stacks_->stacks[operation.entry.stack];
    return event;
  }

  [[nodiscard]] Event of_odd_ranks() const {
    constexpr std::array hows{"another",   "order", "extra", "behind", "late",  "unfinished",
                              "unstarted", "left",  "short", "idle",   "silent"};
    const OddRank& first = holdup_->odd.front();
    const Operation& operation = *first.operation;
    const std::string story = story_of(first);
    // A mismatch is told by its first case, and ranks that stopped in different ways together.
    const bool is_mismatch = first.how <= OddRank::extra;
    std::vector<int> alike;
    std::set<const Operation*> operations;
    for (const OddRank& each : holdup_->odd) {
      if (story_of(each) != story || (is_mismatch && each.operation != &operation)) continue;
      alike.push_back(each.rank);
      operations.insert(each.operation);
    }
    std::set<int> waiting;
    for (const Operation* each : operations) {
      const std::vector<int>& ranks = first.how == OddRank::extra ? each->absent : each->waiting;
      std::ranges::set_difference(ranks, odd_, std::inserter(waiting, waiting.end()));
    }
    const bool is_mixed = !is_mismatch && (alike.size() < odd_.size() ||
                                           (first.how == OddRank::behind && waiting.empty()));
    Event event = event_in(operation, is_mixed ? "several" : hows.at(first.how));
    set_ranks(event, "who", is_mixed ? odd_ : alike);
    set_ranks(event, "others", {waiting.begin(), waiting.end()});
    event.fields["how_many"] = static_cast<double>(odd_.size());
    event.fields["is_tie"] = alike.size() == waiting.size();
    event.fields["operation"] =
        operation_text(operation.entry, *live_stacks_, differs_by_shape(first));
    event.fields["own_operation"] = own_text(first);
    event.fields["on_gpu"] = std::ranges::any_of(holdup_->odd, [](const OddRank& each) {
      return each.how == OddRank::unfinished || each.how == OddRank::unstarted ||
             each.how == OddRank::left_at;
    });
    event.stack = live_stacks_->stacks[first.own.stack];
    const CollectiveLog* own_log = log_in(*operation.communicator, first.rank);
    event.origin = own_log != nullptr ? own_log->origin : Origin{.rank = first.rank};
    for (const OddRank& each :
         std::span(holdup_->odd).first(std::min(odd_.size(), most_odd_quoted))) {
      if (!each.operation->is_exchange())
        add_quote(log_in(*each.operation->communicator, each.rank), event);
    }
    if (!operation.is_exchange()) {
      add_quote(first.how == OddRank::extra
                    ? log_in(*operation.communicator, operation.absent.front())
                    : witness_of(operation),
                event);
    }
    if (first.how != OddRank::extra) add_others_site(operation, event);
    return event;
  }

  const LiveStacks* live_stacks_;
  const WaitGraph* graph_;
  const Holdup* holdup_;
  std::vector<int> odd_;
};

Event event_of_dumps(const DumpReview& review, const Holdup& holdup,
                     const std::vector<Communicator>& communicators,
                     const LiveStacks& live_stacks) {
  Event event{.kind = "flight_dumps",
              .fields = {{"whole", static_cast<double>(review.whole)},
                         {"job_moved", review.job_moved},
                         {"looks_healthy", holdup.looks_healthy}},
              .recorded = true};
  std::set<int> missing;
  for (const Communicator& each : communicators) {
    if (each.group == nullptr) continue;
    std::ranges::copy_if(each.group->members, std::inserter(missing, missing.end()),
                         [&](int rank) { return !live_stacks.dumps.contains(rank); });
  }
  for (const std::vector<int>* ranks : {&review.cut, &review.late, &review.outdated}) {
    for (const int rank : *ranks) missing.erase(rank);
  }
  set_ranks(event, "missing", {missing.begin(), missing.end()});
  std::vector<int> overrun;
  for (const auto& [rank, record] : live_stacks.dumps) {
    if (record.has_overrun) overrun.push_back(rank);
  }
  set_ranks(event, "overrun", overrun);
  set_ranks(event, "cut", review.cut);
  set_ranks(event, "outdated", review.outdated);
  return event;
}

}  // namespace

WaitsCompared compare_waits(LiveStacks& live_stacks, const Positions& positions, bool is_stuck,
                            const std::vector<int>& known_ranks) {
  const bool has_dumps = !live_stacks.dumps.empty();
  const DumpReview review = review_dumps(live_stacks);
  const std::vector<Communicator> communicators = communicators_of(live_stacks, known_ranks);
  WaitGraph graph = build_wait_graph(live_stacks, communicators, is_stuck);
  const auto position_of = [&](int rank) { return positions.of_rank(rank); };
  const Holdup holdup =
      find_holdup(live_stacks, communicators, review, position_of, is_stuck, graph);
  const HoldupTeller teller(live_stacks, graph, holdup);
  WaitsCompared result = teller.tell();
  if (!has_dumps) return result;
  Event& dumps =
      result.flight_dumps.emplace(event_of_dumps(review, holdup, communicators, live_stacks));
  if (!holdup.stalls.empty()) {
    dumps.fields["in_progress"] = teller.label_of(*holdup.stalls.front());
    set_ranks(dumps, "who", holdup.stalls.front()->present);
  }
  return result;
}

}  // namespace cutriage::analyzer
