#include "analyzer/verdict/hangs/stopped_queues.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "analyzer/verdict/hangs/completions.h"
#include "analyzer/verdict/hangs/dumps.h"
#include "analyzer/verdict/hangs/fronts.h"
#include "analyzer/verdict/hangs/pipelines.h"
#include "analyzer/verdict/hangs/short_queues.h"
#include "analyzer/verdict/hangs/stalls.h"

namespace cutriage::analyzer {
namespace {

class QueueJudge {
 public:
  QueueJudge(const LiveStacks& live_stacks, const std::vector<Communicator>& communicators,
             WaitGraph& graph)
      : live_stacks_(&live_stacks),
        communicators_(&communicators),
        graph_(&graph),
        pipelines_(live_stacks),
        fronts_(live_stacks, pipelines_),
        completions_(live_stacks, communicators, pipelines_) {}

  // A rank that lags by only one collective may be waiting for another that died inside it.
  void find_unfinished() {
    for (const auto& [rank, record] : live_stacks_->dumps) {
      const auto has_run = [&](const QueuedOperation& each) {
        if (!completions_.was_started_by_all(each))
          return completions_.have_others_finished(each) && fronts_.is_free(rank, each);
        return completions_.have_others_finished(each) ||
               each.number > record.logs.at(each.group).completed.value_or(0) + 1;
      };
      // The last rank that a broadcast reaches holds up no other.
      const auto is_passed = [&](const QueuedOperation& each) {
        return completions_.was_started_by_all(each) ||
               (completions_.have_others_finished(each) &&
                (*communicators_)[each.group].logs.size() > 2);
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

  // Those that the first round finds are no measure of others in the second.
  void find_answered() {
    std::set<int> stale = stale_ranks();
    std::vector<int> found;
    for (const auto& [rank, record] : live_stacks_->dumps) {
      if (first_answered(rank, stale) != nullptr) found.push_back(rank);
    }
    stale.insert(found.begin(), found.end());
    for (const int rank : found) {
      if (const QueuedOperation* answered = first_answered(rank, stale)) {
        add(rank, OddRank::unfinished, *answered);
      } else {
        result_.suspects.push_back(rank);
      }
    }
  }

  // A rank that waits for others has started its first operation.
  void find_unstarted() {
    std::set<std::uint32_t> timed_groups;
    std::vector<int> unstarted;
    std::size_t busy = 0;
    for (const auto& [rank, record] : live_stacks_->dumps) {
      if (record.queue.empty() || record.has_lost_some) continue;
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

  // Its GPU started an asynchronous operation, but not the next, which other ranks have finished.
  void find_left() {
    for (const auto& [rank, record] : live_stacks_->dumps) {
      for (const QueuedOperation* each : fronts_.free_of(rank)) {
        if (!each->has_started && !each->was_overtaken && record.queue.front().has_started)
          add(rank, OddRank::left_at, *std::prev(each));
      }
    }
  }

  void find_stalled() {
    std::set<int> stopped;
    for (const OddRank& each : result_.odd) {
      if (each.how != OddRank::short_of) stopped.insert(each.rank);
    }
    const std::set<int> stalled = find_stalled_ranks(*live_stacks_, pipelines_, fronts_, stopped);
    result_.suspects.insert(result_.suspects.end(), stalled.begin(), stalled.end());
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
    for (const ProcessGroup& group : live_stacks_->groups) {
      if (group.members.size() < 2) continue;
      const auto waiting =
          std::ranges::find_if(group.members, [&](int rank) { return graph_->is_waiting(rank); });
      std::vector<int> free;
      std::ranges::copy_if(group.members, std::back_inserter(free), [&](int rank) {
        return live_stacks_->dumps.contains(rank) && !graph_->is_waiting(rank);
      });
      if (waiting != group.members.end()) {
        for (const int rank : free) idle.try_emplace(rank, graph_->waits.at(*waiting).front());
      } else if (free.size() > 1) {
        excused.insert(free.begin(), free.end());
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

  [[nodiscard]] const QueuedOperation* first_answered(int rank, const std::set<int>& stale) const {
    for (const QueuedOperation* each : fronts_.free_of(rank)) {
      if (each->kind != QueuedOperation::collective && !each->was_overtaken &&
          pipelines_.is_answered(rank, fronts_.batch_of(rank, *each), stale))
        return each;
    }
    return nullptr;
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
  Fronts fronts_;
  Completions completions_;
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
    judge.find_left();
    judge.find_short();
    judge.find_stalled();
  }
  judge.find_idle();
  return judge.take();
}

}  // namespace cutriage::analyzer
