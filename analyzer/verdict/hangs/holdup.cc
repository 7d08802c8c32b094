#include "analyzer/verdict/hangs/holdup.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "analyzer/verdict/hangs/circles.h"
#include "analyzer/verdict/hangs/fronts.h"
#include "analyzer/verdict/hangs/mismatch.h"
#include "analyzer/verdict/hangs/stopped_queues.h"

namespace cutriage::analyzer {
namespace {

// Why a rank that has no operation to wait in may still be waiting for another.
enum class Excuse : std::uint8_t { seen_elsewhere, none, waits_by_its_stack, may_wait_for_peer };

class RootFinder {
 public:
  RootFinder(const LiveStacks& live_stacks, const std::vector<Communicator>& communicators,
             const DumpReview& dumps, const PositionOfRank& position_of, WaitGraph& graph)
      : live_stacks_(&live_stacks),
        communicators_(&communicators),
        dumps_(&dumps),
        position_of_(&position_of),
        graph_(&graph),
        are_queues_whole_(are_queues_whole(live_stacks)) {}

  Holdup run(bool is_stuck) {
    add_all(find_mismatches(*live_stacks_, *communicators_, *graph_));
    if (!odd_.empty()) return take();
    note_awaited();
    const StoppedQueues queues = find_stopped_queues(*live_stacks_, *communicators_, *graph_);
    add_roots(queues);
    for (const Circle& circle : find_circles(*graph_, odd_ranks())) judge_circle(circle);
    suspect_large_batches();
    if (are_queues_whole_) judge_other_stalls();
    add_silent(queues.idle.empty());
    if (odd_.empty() && result_.suspects.empty()) add_least_excused();
    const bool is_extra = take_few_for_many();
    if (!is_stuck && (dumps_->job_moved || (!is_extra && are_most_free()))) {
      return {.stalls = std::move(result_.stalls), .looks_healthy = true};
    }
    if (!is_extra && (!odd_.empty() || !result_.suspects.empty())) add_bystanders(queues);
    return take();
  }

 private:
  void add(const OddRank& odd) { odd_.try_emplace(odd.rank, odd); }
  void add_all(const std::vector<OddRank>& all) {
    for (const OddRank& each : all) add(each);
  }

  [[nodiscard]] std::set<int> odd_ranks() const {
    const auto ranks = odd_ | std::views::keys;
    return {ranks.begin(), ranks.end()};
  }

  Holdup take() {
    for (const auto& [rank, odd] : odd_) {
      result_.odd.push_back(odd);
      result_.suspects.erase(rank);
    }
    return std::move(result_);
  }

  // Of the operations that a rank is missing from, the most telling is a collective that lacks
  // nobody who waits elsewhere. The last key keeps the choice from depending on a communicator's
  // random id.
  void note_awaited() {
    std::map<int, std::tuple<bool, bool, std::size_t, std::uint64_t>> best;
    for (const Operation& each : graph_->operations) {
      if (each.waiting.empty()) continue;
      const auto waits = [&](int rank) { return graph_->is_waiting(rank); };
      const std::tuple order(each.is_exchange(), std::ranges::any_of(each.awaited(), waits),
                             SIZE_MAX - each.waiting.size(), each.number);
      for (const int rank : each.absent) {
        const auto [place, is_new] = best.try_emplace(rank, order);
        if (!is_new && place->second <= order) continue;
        place->second = order;
        missed_[rank] = &each;
      }
      if (each.absent.empty()) held_.insert(each.held.begin(), each.held.end());
      for (const int rank : each.unknown) {
        const Operation*& known = unheard_[rank];
        if (known == nullptr || (known->is_exchange() && !each.is_exchange())) known = &each;
      }
    }
    for (const Communicator& each : *communicators_) {
      note_queued(each);
      std::ranges::copy_if(each.unknown, std::inserter(unknown_, unknown_.end()),
                           [&](int rank) { return !graph_->waits.contains(rank); });
      for (const CollectiveLog* log : each.logs) {
        if (log->last_used_peer && !live_stacks_->dumps.contains(rank_of(log)))
          exchanging_.insert(rank_of(log));
      }
    }
  }

  // The peers of a rank that does nothing may be blocked by another before they get to wait for it.
  void note_queued(const Communicator& communicator) {
    std::map<std::uint64_t, std::vector<int>> idle;
    for (const CollectiveLog* log : communicator.logs) {
      const int rank = rank_of(log);
      if (log->source == CollectiveLog::flight_recorder && !graph_->is_waiting(rank) &&
          !missed_.contains(rank))
        idle[log->entered + 1].push_back(rank);
    }
    constexpr int most_numbers = 8;
    for (const auto& [number, ranks] : idle | std::views::take(most_numbers)) {
      Operation operation = collective_of(communicator, number);
      if (operation.witness == nullptr ||
          operation.witness->completed >= operation.witness->entered)
        continue;
      const Operation& added = graph_->operations.emplace_back(std::move(operation));
      for (const int rank : ranks) missed_[rank] = &added;
    }
  }

  [[nodiscard]] Excuse excuse_of(int rank) const {
    const Position* position = (*position_of_)(rank);
    if (position != nullptr && !position->waits_for_others()) return Excuse::seen_elsewhere;
    if (exchanging_.contains(rank)) return Excuse::may_wait_for_peer;
    return position != nullptr ? Excuse::waits_by_its_stack : Excuse::none;
  }

  // The injector does not see collectives finish, so a stack outweighs what a rank has queued.
  [[nodiscard]] bool is_seen_stuck(int rank) const {
    const Position* position = (*position_of_)(rank);
    return position != nullptr && live_stacks_->occasion == LiveStacks::hang &&
           !position->waits_for_others() && position->kind != Wait::unknown &&
           position->kind != Wait::lock && position->kind != Wait::input;
  }

  void add_roots(const StoppedQueues& queues) {
    for (const auto& [rank, operation] : missed_) {
      if (graph_->is_waiting(rank) ? is_seen_stuck(rank) : excuse_of(rank) <= Excuse::none)
        add({rank, OddRank::behind, operation});
    }
    for (const int rank : dumps_->late) {
      if (unheard_.contains(rank)) add({rank, OddRank::late, unheard_[rank]});
    }
    add_all(queues.odd);
    if (!are_queues_whole_) return;
    for (const Operation& each : graph_->operations) {
      const Communicator& communicator = *each.communicator;
      if (each.present.size() == 1 && communicator.has_all_members &&
          communicator.logs.size() > 1 && !communicator.name.empty())
        add({each.present.front(), OddRank::unfinished, &each, each.entry});
    }
  }

  void judge_circle(const Circle& circle) {
    bool has_stall = false;
    for (const Operation* each : circle.operations) {
      if (each->present.empty()) continue;
      has_stall = true;
      // The watchdog's lines show neither all members nor what else each has queued.
      if (each->communicator->source != CollectiveLog::flight_recorder) continue;
      judge_stall(*each);
    }
    if (has_stall || circle.ranks.size() < 2) return;
    if (!are_queues_whole_) {
      result_.suspects.insert(circle.ranks.begin(), circle.ranks.end());
      return;
    }
    const auto is_misordered = [](const Operation* each) { return !each->is_exchange(); };
    if (std::ranges::all_of(circle.operations, is_misordered) && is_ordered(circle)) {
      add_misordered(circle);
    } else {
      add_behind_in(circle);
    }
  }

  // A batch waits for each of its peers, and the graph has only some of those.
  void suspect_large_batches() {
    std::set<int> peers;
    for (const int rank : result_.suspects) {
      const auto record = live_stacks_->dumps.find(rank);
      if (record == live_stacks_->dumps.end()) continue;
      for (const QueuedOperation& each : large_batch_of(record->second.queue)) {
        if (each.peer >= 0) peers.insert(each.peer);
      }
    }
    result_.suspects.merge(peers);
  }

  // Nothing else holds up a collective that is first in every queue, even if some of its ranks
  // have gone on to wait elsewhere. A batch of sends and receives may wait for another peer.
  void judge_other_stalls() {
    const auto is_judged = [&](int rank) {
      return odd_.contains(rank) || result_.suspects.contains(rank);
    };
    for (const Operation& each : graph_->operations) {
      if (each.communicator->source == CollectiveLog::flight_recorder && !each.is_exchange() &&
          each.present.size() > 1 && std::ranges::none_of(each.present, is_judged))
        judge_stall(each);
    }
  }

  // A rank that has finished later work had started the collective. If the network had failed,
  // all would have gone on like that.
  void judge_stall(const Operation& operation) {
    std::vector<int> left;
    std::ranges::copy_if(operation.present, std::back_inserter(left), [&](int rank) {
      const auto record = live_stacks_->dumps.find(rank);
      return record == live_stacks_->dumps.end() || record->second.queue.empty() ||
             !record->second.queue.front().was_overtaken;
    });
    if (!operation.is_exchange() && left.size() == 1 && operation.present.size() > 1 &&
        are_queues_whole_ && held_.contains(left.front())) {
      add({left.front(), OddRank::left_at, &operation, operation.entry});
    } else {
      result_.stalls.push_back(&operation);
      result_.suspects.insert(operation.present.begin(), operation.present.end());
    }
  }

  // Whether each rank is known to be blocked by the operation that it is listed in.
  [[nodiscard]] bool is_ordered(const Circle& circle) const {
    return std::ranges::none_of(circle.ranks, [&](int rank) {
      const auto record = live_stacks_->dumps.find(rank);
      return record != live_stacks_->dumps.end() &&
             std::ranges::any_of(record->second.queue, &QueuedOperation::was_overtaken);
    });
  }

  // The fewest are taken to be in the wrong collective.
  void add_misordered(const Circle& circle) {
    const Operation& own = *std::ranges::min(circle.operations, {}, [](const Operation* each) {
      return std::pair(each->waiting.size(), each->waiting);
    });
    for (const Operation* other : circle.operations) {
      if (other == &own) continue;
      for (const int rank : other->awaited()) {
        if (std::ranges::binary_search(own.waiting, rank))
          add({rank, OddRank::order, other, own.entry});
      }
    }
  }

  // A rank that stops may leave an asynchronous send or receive behind. So may one that waits.
  void add_behind_in(const Circle& circle) {
    std::set<int> absent;
    for (const Operation* each : circle.operations)
      absent.insert(each->absent.begin(), each->absent.end());
    std::vector<int> behind;
    std::ranges::copy_if(circle.ranks, std::back_inserter(behind), [&](int rank) {
      const auto record = live_stacks_->dumps.find(rank);
      const auto is_asynchronous = [](const QueuedOperation& each) {
        return each.was_overtaken || each.kind != QueuedOperation::collective;
      };
      return absent.contains(rank) && !missed_.at(rank)->is_exchange() &&
             record != live_stacks_->dumps.end() &&
             std::ranges::all_of(record->second.queue, is_asynchronous);
    });
    if (behind.size() == 1) {
      add({behind.front(), OddRank::behind, missed_[behind.front()]});
    } else {
      result_.suspects.insert(circle.ranks.begin(), circle.ranks.end());
    }
  }

  // A rank that waits says so when it times out. But a launcher ends the rest as soon as one rank
  // has given up, so silence counts only if it is rare, and if nothing else explains the waits.
  void add_silent(bool may_blame) {
    std::vector<OddRank> silent;
    std::vector<OddRank> cut;
    for (const auto& [rank, operation] : unheard_) {
      if (graph_->is_waiting(rank) || odd_.contains(rank)) continue;
      const OddRank odd{rank, OddRank::silent, operation};
      if (is_seen_stuck(rank)) {
        add(odd);
      } else if (!missed_.contains(rank)) {
        (std::ranges::binary_search(dumps_->cut, rank) ? cut : silent).push_back(odd);
      }
    }
    if (may_blame && is_rare(unknown_.size()) && odd_.empty() && result_.suspects.empty())
      add_all(silent.empty() ? cut : silent);
    if (dumps_->whole == 0) return;
    for (const auto* list : {&silent, &cut}) {
      for (const OddRank& each : *list) result_.suspects.insert(each.rank);
    }
  }

  // In a job that is stuck, a rank may have stopped that nobody has yet come to wait for.
  void add_bystanders(const StoppedQueues& queues) {
    for (const OddRank& each : queues.idle) {
      if (excuse_of(each.rank) <= Excuse::none && is_rare(queues.idle.size())) {
        add(each);
      } else {
        result_.suspects.insert(each.rank);
      }
    }
    result_.suspects.insert(queues.suspects.begin(), queues.suspects.end());
    if (dumps_->whole != 0 && is_rare(unknown_.size()))
      result_.suspects.insert(unknown_.begin(), unknown_.end());
  }

  [[nodiscard]] bool is_rare(std::size_t count) const {
    return count <= std::max<std::size_t>(graph_->waits.size() / 3, 1);
  }

  void add_least_excused() {
    std::map<Excuse, std::vector<OddRank>> excused;
    for (const auto& [rank, operation] : missed_) {
      if (!graph_->is_waiting(rank))
        excused[excuse_of(rank)].push_back({rank, OddRank::behind, operation});
    }
    if (!excused.empty()) add_all(excused.begin()->second);
  }

  [[nodiscard]] std::size_t count_waiting() const {
    return std::ranges::count_if(graph_->waits, [&](const auto& each) {
      return !each.second.empty() && !odd_.contains(each.first);
    });
  }

  // A few that wait for many who have gone on, or have ended, are themselves the odd ones.
  bool take_few_for_many() {
    if (odd_.empty() || 2 * count_waiting() > odd_.size()) return false;
    const Operation* operation = odd_.begin()->second.operation;
    const bool is_one_lag = std::ranges::all_of(odd_, [&](const auto& each) {
      return each.second.how == OddRank::behind && each.second.operation == operation &&
             excuse_of(each.first) != Excuse::seen_elsewhere;
    });
    if (!is_one_lag || operation->waiting.empty()) return false;
    odd_.clear();
    for (const int rank : operation->waiting)
      add({rank, OddRank::extra, operation, operation->entry});
    return true;
  }

  // In a job that is stuck, nearly every rank waits for another.
  [[nodiscard]] bool are_most_free() const {
    std::set<int> running;
    for (const Operation* each : result_.stalls)
      running.insert(each->present.begin(), each->present.end());
    return 2 * (count_waiting() - std::min(running.size(), count_waiting())) < graph_->waits.size();
  }

  const LiveStacks* live_stacks_;
  const std::vector<Communicator>* communicators_;
  const DumpReview* dumps_;
  const PositionOfRank* position_of_;
  WaitGraph* graph_;
  bool are_queues_whole_;
  std::map<int, const Operation*> missed_;   // by the rank that has not entered it
  std::map<int, const Operation*> unheard_;  // by the rank that may not have
  std::set<int> unknown_;                    // nothing tells of them
  std::set<int> held_;  // others wait in an operation that these have queued, but not reached
  std::set<int> exchanging_;
  std::map<int, OddRank> odd_;
  Holdup result_;
};

}  // namespace

Holdup find_holdup(const LiveStacks& live_stacks, const std::vector<Communicator>& communicators,
                   const DumpReview& dumps, const PositionOfRank& position_of, bool is_stuck,
                   WaitGraph& graph) {
  return RootFinder(live_stacks, communicators, dumps, position_of, graph).run(is_stuck);
}

}  // namespace cutriage::analyzer
