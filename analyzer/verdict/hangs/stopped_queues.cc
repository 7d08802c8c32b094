#include "analyzer/verdict/hangs/stopped_queues.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "analyzer/verdict/hangs/dumps.h"

namespace cutriage::analyzer {
namespace {

class QueueJudge {
 public:
  QueueJudge(const LiveStacks& live_stacks, const std::vector<Communicator>& communicators,
             WaitGraph& graph)
      : live_stacks_(&live_stacks), communicators_(&communicators), graph_(&graph) {
    for (const Communicator& each : communicators) {
      std::uint64_t& most = completed_.emplace_back();
      for (const CollectiveLog* log : each.logs) most = std::max(most, log->completed.value_or(0));
    }
  }

  // After a GPU error, PyTorch can no longer ask whether an operation has finished. A rank that
  // lags by only one collective may instead be waiting for another that died inside it.
  void find_unfinished() {
    for (const auto& [rank, record] : live_stacks_->dumps) {
      const auto has_run = [&](const QueuedOperation& each) {
        return each.kind == QueuedOperation::collective && each.number <= completed_[each.group] &&
               each.number > record.logs.at(each.group).completed.value_or(0) + 1 &&
               needs_all_ranks(live_stacks_->calls[each.entry.call].operation);
      };
      const auto proof = std::ranges::find_if(record.queue, has_run);
      if (proof != record.queue.end()) {
        add(rank, OddRank::unfinished, *std::ranges::find_if(record.queue, [&](const auto& each) {
              return each.group == proof->group && each.kind == proof->kind;
            }));
      } else if (!record.queue.empty() && has_peer_finished(record.queue.front())) {
        add(rank, OddRank::unfinished, record.queue.front());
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

  // Ranks that run one program and are blocked at one place queue work up to the same
  // synchronization. But the first of a block of ranks, and the last rank, often have more of
  // those, to load data or to log.
  void find_short() {
    std::map<int, const QueuedOperation*> short_of;
    std::set<int> leaders;
    for (const Communicator& communicator : *communicators_) {
      if (communicator.group == nullptr || communicator.group->members.empty()) continue;
      const std::vector<int>& members = communicator.group->members;
      if (members.back() - members.front() + 1 == std::ssize(members))
        leaders.insert(members.front());
      if (communicator.name == default_group) leaders.insert(members.back());
      add_short(communicator, short_of);
    }
    for (const auto& [rank, next] : short_of) {
      if (typical_.contains(rank)) continue;
      if (next == nullptr || leaders.contains(rank)) {
        result_.suspects.push_back(rank);
      } else {
        add(rank, OddRank::short_of, *next);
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
  using Queue = std::vector<QueuedOperation>;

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

  // Equal for the ranks of different groups of one kind that are at one place in the program.
  [[nodiscard]] auto place_of(const QueuedOperation& each) const {
    return std::tie(each.number, each.kind, live_stacks_->calls[each.entry.call].operation,
                    live_stacks_->groups[each.group].description);
  }

  // A rank that is short of too few peers to tell has no operation in `short_of`.
  void add_short(const Communicator& communicator,
                 std::map<int, const QueuedOperation*>& short_of) {
    const auto by_place = [&](const QueuedOperation& each) { return place_of(each); };
    const auto is_before = [&](const Queue* a, const Queue* b) {
      return std::ranges::lexicographical_compare(*a, *b, {}, by_place, by_place);
    };
    std::map<const Queue*, std::vector<const CollectiveLog*>, decltype(is_before)> alike(is_before);
    for (const CollectiveLog* log : communicator.logs) {
      const auto found = live_stacks_->dumps.find(rank_of(log));
      if (found != live_stacks_->dumps.end() && !found->second.has_overrun &&
          !found->second.queue.empty())
        alike[&found->second.queue].push_back(log);
    }
    if (alike.empty()) return;
    const auto& [usual, peers] = *std::ranges::max_element(alike, {}, [](const auto& each) {
      return std::pair(each.second.size(), each.first->size());
    });
    if (peers.size() > 1 && 2 * peers.size() > communicator.logs.size()) {
      for (const CollectiveLog* log : peers) typical_.insert(rank_of(log));
    }
    for (const auto& [queue, logs] : alike) {
      if (logs.front()->entered >= peers.front()->entered) continue;
      const auto [end, rest] = std::ranges::mismatch(*queue, *usual, {}, by_place, by_place);
      const auto next = std::ranges::find_if(rest, usual->end(), [&](const QueuedOperation& each) {
        return &(*communicators_)[each.group] == &communicator &&
               each.kind == QueuedOperation::collective;
      });
      if (end != queue->end() || next == usual->end()) continue;
      for (const CollectiveLog* log : logs) {
        const QueuedOperation*& known = short_of[rank_of(log)];
        if (known == nullptr && logs.size() < peers.size()) known = &*next;
      }
    }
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
    result_.odd.push_back(
        {rank, how, operation, how == OddRank::short_of ? CollectiveLog::Entry() : queued.entry});
  }

  const LiveStacks* live_stacks_;
  const std::vector<Communicator>* communicators_;
  WaitGraph* graph_;
  std::vector<std::uint64_t> completed_;  // by any member of each communicator
  std::map<std::tuple<std::uint32_t, QueuedOperation::Kind, std::uint64_t>, const Operation*>
      named_;
  std::set<int> typical_;  // most of one of their groups have the same queue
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
