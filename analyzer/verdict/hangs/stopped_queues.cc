#include "analyzer/verdict/hangs/stopped_queues.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "analyzer/verdict/hangs/dumps.h"
#include "analyzer/verdict/hangs/short_queues.h"

namespace cutriage::analyzer {
namespace {

class QueueJudge {
 public:
  QueueJudge(const LiveStacks& live_stacks, const std::vector<Communicator>& communicators,
             WaitGraph& graph)
      : live_stacks_(&live_stacks), communicators_(&communicators), graph_(&graph) {
    for (const Communicator& each : communicators) {
      std::vector<std::uint64_t>& counts = completed_.emplace_back();
      for (const CollectiveLog* log : each.logs) counts.push_back(log->completed.value_or(0));
      std::ranges::sort(counts);
    }
  }

  // After a GPU error, PyTorch can no longer ask whether an operation has finished. A rank that
  // lags by only one collective may instead be waiting for another that died inside it.
  void find_unfinished() {
    for (const auto& [rank, record] : live_stacks_->dumps) {
      const auto has_run = [&](const QueuedOperation& each) {
        return each.kind == QueuedOperation::collective &&
               (have_others_finished(each) ||
                (each.number <= completed_[each.group].back() &&
                 each.number > record.logs.at(each.group).completed.value_or(0) + 1)) &&
               needs_all_ranks(live_stacks_->calls[each.entry.call].operation);
      };
      // The last rank that a broadcast reaches holds up no other.
      const auto is_passed = [&](const QueuedOperation& each) {
        return have_others_finished(each) && completed_[each.group].size() > 2;
      };
      const auto proof = std::ranges::find_if(record.queue, has_run);
      if (proof != record.queue.end()) {
        add(rank, OddRank::unfinished, *std::ranges::find_if(record.queue, [&](const auto& each) {
              return each.group == proof->group && each.kind == proof->kind;
            }));
      } else if (!record.queue.empty() && has_peer_finished(record.queue.front())) {
        add(rank, OddRank::unfinished, record.queue.front());
      } else if (const auto passed = std::ranges::find_if(record.queue, is_passed);
                 passed != record.queue.end()) {
        if (has_run_elsewhere(rank, record.queue.front(), live_stacks_->groups[passed->group])) {
          add(rank, OddRank::unfinished, record.queue.front());
        } else {
          result_.suspects.push_back(rank);
        }
      }
    }
  }

  // A rank that waits for others has started its first operation.
  void find_unstarted() {
    std::set<std::uint32_t> timed_groups;
    std::vector<int> unstarted;
    std::size_t busy = 0;
    for (const auto& [rank, record] : live_stacks_->dumps) {
      if (record.queue.empty() || record.has_overrun) continue;
      ++busy;
      for (const QueuedOperation& each : record.queue) {
        if (each.has_started) timed_groups.insert(each.group);
      }
      if (std::ranges::none_of(record.queue, &QueuedOperation::has_started))
        unstarted.push_back(rank);
    }
    for (const int rank : unstarted) {
      const QueuedOperation& first = live_stacks_->dumps.at(rank).queue.front();
      if (2 * unstarted.size() < busy || timed_groups.contains(first.group))
        add(rank, OddRank::unstarted, first);
    }
  }

  void find_short() {
    std::set<int> stale(result_.suspects.begin(), result_.suspects.end());
    for (const OddRank& each : result_.odd) {
      if (each.how == OddRank::unfinished) stale.insert(each.rank);
    }
    for (const ShortQueue& each : find_short_queues(*live_stacks_, *communicators_, stale)) {
      if (each.is_clear) {
        add(each.rank, OddRank::short_of, live_stacks_->dumps.at(each.rank).queue.back());
      } else {
        result_.suspects.push_back(each.rank);
      }
    }
  }

  // A rank with nothing queued waits for no GPU. If a whole group is like that, it may have
  // finished its part, and wait for the rest on the CPU.
  void find_idle() {
    std::map<int, const Operation*> idle;
    std::set<int> excused;
    for (const Communicator& communicator : *communicators_) {
      if (communicator.group == nullptr || communicator.logs.size() < 2) continue;
      const auto waiting = std::ranges::find_if(communicator.logs, [&](const CollectiveLog* log) {
        return graph_->is_waiting(rank_of(log));
      });
      for (const CollectiveLog* log : communicator.logs) {
        const int rank = rank_of(log);
        if (graph_->is_waiting(rank) || log->source != CollectiveLog::flight_recorder) continue;
        if (waiting == communicator.logs.end()) {
          excused.insert(rank);
        } else {
          idle.try_emplace(rank, graph_->waits.at(rank_of(*waiting)).front());
        }
      }
    }
    for (const auto& [rank, operation] : idle) {
      if (excused.contains(rank)) {
        result_.suspects.push_back(rank);
      } else {
        result_.idle.push_back({rank, OddRank::idle, operation});
      }
    }
  }

  StoppedQueues take() { return std::move(result_); }

 private:
  [[nodiscard]] bool have_others_finished(const QueuedOperation& own) const {
    const std::vector<std::uint64_t>& counts = completed_[own.group];
    const Communicator& communicator = (*communicators_)[own.group];
    return own.kind == QueuedOperation::collective && communicator.has_all_members &&
           communicator.unknown.empty() && counts.size() > 1 && counts[1] >= own.number;
  }

  // The two members of a group count their sends and receives alike.
  [[nodiscard]] bool has_peer_finished(const QueuedOperation& own) const {
    const ProcessGroup& group = live_stacks_->groups[own.group];
    const auto peer = live_stacks_->dumps.find(own.peer);
    if (peer == live_stacks_->dumps.end() || peer->second.has_overrun || own.was_overtaken ||
        group.members.size() != 2 || group.has_batches)
      return false;
    const auto theirs = std::ranges::find_if(peer->second.queue, [&](const QueuedOperation& each) {
      return each.group == own.group && each.kind != QueuedOperation::collective;
    });
    return theirs != peer->second.queue.end() && theirs->number > own.number &&
           theirs->kind != own.kind;
  }

  // Pipelines of one kind run alike. If both ends of another have queued just as much as the ends
  // of this send or receive, and have finished theirs, then the peer has finished this one too.
  [[nodiscard]] bool has_run_elsewhere(int rank, const QueuedOperation& own,
                                       const ProcessGroup& mates) {
    const ProcessGroup& group = live_stacks_->groups[own.group];
    const auto place_of = [&](int member) {
      return static_cast<std::size_t>(std::ranges::find(group.members, member) -
                                      group.members.begin());
    };
    const std::size_t ours = place_of(rank);
    const std::size_t theirs = place_of(own.peer);
    if (own.kind == QueuedOperation::collective || group.description.empty() ||
        std::max(ours, theirs) == group.members.size() || !is_level_with(own.peer, own.peer))
      return false;
    return std::ranges::any_of(mates.members, [&](int mate) {
      return is_level_with(mate, rank) &&
             std::ranges::any_of(groups_with(mate), [&](const ProcessGroup* other) {
               return other->description == group.description &&
                      other->members.size() == group.members.size() &&
                      other->members[ours] == mate &&
                      is_level_with(other->members[theirs], own.peer);
             });
    });
  }

  // Whether `rank` has no send or receive left, and has queued as much as `other` in each group.
  [[nodiscard]] bool is_level_with(int rank, int other) const {
    const auto ours = live_stacks_->dumps.find(rank);
    const auto theirs = live_stacks_->dumps.find(other);
    return ours != live_stacks_->dumps.end() && theirs != live_stacks_->dumps.end() &&
           !ours->second.last_enqueued.empty() &&
           ours->second.last_enqueued == theirs->second.last_enqueued &&
           std::ranges::all_of(ours->second.queue, [](const QueuedOperation& each) {
             return each.kind == QueuedOperation::collective;
           });
  }

  const std::vector<const ProcessGroup*>& groups_with(int rank) {
    if (groups_by_rank_.empty()) {
      for (const ProcessGroup& group : live_stacks_->groups) {
        for (const int member : group.members) groups_by_rank_[member].push_back(&group);
      }
    }
    return groups_by_rank_[rank];
  }

  void add(int rank, OddRank::How how, const QueuedOperation& queued) {
    const bool is_collective = queued.kind == QueuedOperation::collective;
    const Communicator& communicator = (*communicators_)[queued.group];
    const Operation*& operation = named_[{queued.group, queued.kind, queued.number}];
    if (operation == nullptr) {
      operation =
          &graph_->operations.emplace_back(Operation{.communicator = &communicator,
                                                     .number = is_collective ? queued.number : 0,
                                                     .entry = queued.entry});
    }
    result_.odd.push_back({rank, how, operation, queued.entry});
  }

  const LiveStacks* live_stacks_;
  const std::vector<Communicator>* communicators_;
  WaitGraph* graph_;
  std::vector<std::vector<std::uint64_t>> completed_;  // by each communicator's members, ascending
  std::map<std::tuple<std::uint32_t, QueuedOperation::Kind, std::uint64_t>, const Operation*>
      named_;
  std::map<int, std::vector<const ProcessGroup*>> groups_by_rank_;
  StoppedQueues result_;
};

}  // namespace

StoppedQueues find_stopped_queues(const LiveStacks& live_stacks,
                                  const std::vector<Communicator>& communicators,
                                  WaitGraph& graph) {
  QueueJudge judge(live_stacks, communicators, graph);
  if (are_queues_whole(live_stacks)) {
    judge.find_unfinished();
    judge.find_unstarted();
    judge.find_short();
  }
  judge.find_idle();
  return judge.take();
}

}  // namespace cutriage::analyzer
