#include "analyzer/verdict/hangs/stopped_queues.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <tuple>

#include "analyzer/verdict/hangs/dumps.h"
#include "analyzer/verdict/hangs/pipelines.h"
#include "analyzer/verdict/hangs/short_queues.h"

namespace cutriage::analyzer {
namespace {

class QueueJudge {
 public:
  QueueJudge(const LiveStacks& live_stacks, const std::vector<Communicator>& communicators,
             WaitGraph& graph)
      : live_stacks_(&live_stacks),
        communicators_(&communicators),
        graph_(&graph),
        pipelines_(live_stacks) {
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
      const bool is_timed = std::ranges::any_of(record.queue, &QueuedOperation::has_started);
      const auto has_run = [&](const QueuedOperation& each) {
        // One bad link can hold a rank in an all_to_all, but only once it has started.
        if (operation_of(each) == "all_to_all")
          return is_timed && !each.has_started && have_others_finished(each);
        return has_any_finished(each) && needs_all_ranks(operation_of(each)) &&
               (have_others_finished(each) ||
                each.number > record.logs.at(each.group).completed.value_or(0) + 1);
      };
      // The last rank that a broadcast reaches holds up no other.
      const auto is_passed = [&](const QueuedOperation& each) {
        return (have_others_finished(each) && completed_[each.group].size() > 2) ||
               (has_any_finished(each) &&
                (needs_all_ranks(operation_of(each)) || operation_of(each) == "all_to_all"));
      };
      const auto proof = std::ranges::find_if(record.queue, has_run);
      if (proof != record.queue.end()) {
        add(rank, OddRank::unfinished, *std::ranges::find_if(record.queue, [&](const auto& each) {
              return each.group == proof->group && each.kind == proof->kind;
            }));
      } else if (!record.queue.empty() && has_peer_finished(record.queue.front())) {
        add(rank, OddRank::unfinished, record.queue.front());
      } else if (std::ranges::any_of(record.queue, is_passed)) {
        result_.suspects.push_back(rank);
      }
    }
  }

  void find_answered() {
    const std::set<int> stale = stale_ranks();
    for (const auto& [rank, record] : live_stacks_->dumps) {
      if (pipelines_.is_answered(rank, stale)) add(rank, OddRank::unfinished, record.queue.front());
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
    for (const ShortQueue& each :
         find_short_queues(*live_stacks_, *communicators_, pipelines_, stale_ranks())) {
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
  [[nodiscard]] std::set<int> stale_ranks() const {
    std::set<int> stale(result_.suspects.begin(), result_.suspects.end());
    for (const OddRank& each : result_.odd) {
      if (each.how == OddRank::unfinished) stale.insert(each.rank);
    }
    return stale;
  }

  [[nodiscard]] const std::string& operation_of(const QueuedOperation& own) const {
    return live_stacks_->calls[own.entry.call].operation;
  }

  [[nodiscard]] bool has_any_finished(const QueuedOperation& own) const {
    return own.kind == QueuedOperation::collective && own.number <= completed_[own.group].back();
  }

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
  Pipelines pipelines_;
  std::vector<std::vector<std::uint64_t>> completed_;  // by each communicator's members, ascending
  std::map<std::tuple<std::uint32_t, QueuedOperation::Kind, std::uint64_t>, const Operation*>
      named_;
  StoppedQueues result_;
};

}  // namespace

StoppedQueues find_stopped_queues(const LiveStacks& live_stacks,
                                  const std::vector<Communicator>& communicators,
                                  WaitGraph& graph) {
  QueueJudge judge(live_stacks, communicators, graph);
  if (are_queues_whole(live_stacks)) {
    judge.find_unfinished();
    judge.find_answered();
    judge.find_unstarted();
    judge.find_short();
  }
  judge.find_idle();
  return judge.take();
}

}  // namespace cutriage::analyzer
