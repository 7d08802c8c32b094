#include "analyzer/verdict/hangs/wait_graph.h"

#include <algorithm>
#include <set>

#include "analyzer/verdict/hangs/dumps.h"
#include "analyzer/verdict/hangs/fronts.h"

namespace cutriage::analyzer {
namespace {

// Members that wait in more collectives than this of one communicator share the last of them.
constexpr std::size_t most_of_a_communicator = 8;
constexpr std::size_t most_idle_peers = 8;
constexpr int most_rounds = 8;

class GraphBuilder {
 public:
  GraphBuilder(const LiveStacks& live_stacks, const std::vector<Communicator>& communicators)
      : live_stacks_(&live_stacks), communicators_(&communicators) {}

  void add_dumps() {
    for (const auto& [rank, record] : live_stacks_->dumps) {
      graph_.waits[rank];
      if (record.has_overrun) continue;
      for (const QueuedOperation& each : front_of(record.queue)) {
        const Communicator& communicator = (*communicators_)[each.group];
        wait_in(each.kind == QueuedOperation::collective ? collective(communicator, each.number)
                                                         : exchange(communicator, rank, each),
                rank);
      }
      add_idle_peers(rank, large_batch_of(record.queue));
    }
  }

  // For logs that do not tell the order of a rank's operations across communicators.
  void add_counts(const Communicator& communicator) {
    if (communicator.logs.empty()) return;
    const std::uint64_t least =
        std::ranges::min(communicator.logs, {}, &CollectiveLog::entered)->entered;
    for (const CollectiveLog* log : communicator.logs) {
      const int rank = rank_of(log);
      graph_.waits[rank];
      const FlightRecord* record = record_of(rank);
      const bool is_dumped = log->source == CollectiveLog::flight_recorder;
      if (record != nullptr && !record->has_overrun && is_dumped == !record->queue.empty())
        continue;
      const bool is_finished = log->completed.value_or(least) >= log->entered;
      // What has been overwritten, or has ended in Gloo, is known to wait only if a rank is
      // missing.
      const std::uint64_t number =
          std::max(log->completed.value_or(0), is_dumped || !log->completed ? least : 0) + 1;
      if (!is_finished && number <= log->entered) {
        wait_in(collective(communicator, number), rank);
        if (log->last_ns != 0) note_blocked(rank, log->last_ns);
      } else if (!is_finished && record != nullptr && record->has_overrun) {
        wait_in(unknown_wait(communicator), rank);
      }
    }
  }

  // A collective that all have entered still waits for a rank that queued it behind a blocked one.
  void add_held_recordings() {
    std::vector<const Communicator*> open;
    for (const Communicator& each : *communicators_) {
      if (each.source == CollectiveLog::recording) open.push_back(&each);
    }
    for (int round = 0; round < most_rounds; ++round) {
      if (std::erase_if(open, [&](const Communicator* each) { return add_held(*each); }) == 0)
        break;
    }
  }

  WaitGraph take() {
    for (const auto& [rank, record] : live_stacks_->dumps) {
      if (record.has_overrun && !graph_.is_waiting(rank))
        wait_in(unknown_wait((*communicators_)[record.queue.front().group]), rank);
    }
    for (Operation& each : graph_.operations) {
      for (std::vector<int>* ranks : {&each.waiting, &each.absent, &each.held, &each.present}) {
        std::ranges::sort(*ranks);
        ranks->erase(std::ranges::unique(*ranks).begin(), ranks->end());
      }
    }
    return std::move(graph_);
  }

 private:
  [[nodiscard]] const FlightRecord* record_of(int rank) const {
    const auto found = live_stacks_->dumps.find(rank);
    return found == live_stacks_->dumps.end() ? nullptr : &found->second;
  }

  void wait_in(Operation& operation, int rank) {
    operation.waiting.push_back(rank);
    graph_.waits[rank].push_back(&operation);
  }

  // The front has only some of a large batch. Of the rest, the peers that do nothing matter.
  void add_idle_peers(int rank, QueueSpan batch) {
    std::set<int> peers;
    for (const QueuedOperation& each : batch) {
      const FlightRecord* peer = record_of(each.peer);
      if ((peer == nullptr || peer->queue.empty()) && peers.size() < most_idle_peers &&
          peers.insert(each.peer).second)
        wait_in(exchange((*communicators_)[each.group], rank, each), rank);
    }
  }

  void note_blocked(int rank, std::uint64_t since_ns) {
    std::uint64_t& known = blocked_since_.try_emplace(rank, since_ns).first->second;
    known = std::min(known, since_ns);
  }

  Operation& unknown_wait(const Communicator& communicator) {
    return graph_.operations.emplace_back(Operation{.communicator = &communicator, .number = 1});
  }

  // Whether the rank has something else to finish before that collective.
  [[nodiscard]] bool is_held(const CollectiveLog& log, const Operation& operation) const {
    if (log.completed.value_or(operation.number) + 1 < operation.number) return true;
    const FlightRecord* record = record_of(rank_of(&log));
    if (log.source != CollectiveLog::flight_recorder || record->queue.empty()) return false;
    const QueuedOperation& first = record->queue.front();
    return record->has_overrun || &(*communicators_)[first.group] != operation.communicator ||
           first.kind != QueuedOperation::collective;
  }

  Operation& collective(const Communicator& communicator, std::uint64_t number) {
    std::map<std::uint64_t, Operation*>& known = collectives_[&communicator];
    if (const auto found = known.find(number); found != known.end()) return *found->second;
    if (known.size() == most_of_a_communicator) return *known.rbegin()->second;
    Operation& operation = graph_.operations.emplace_back(collective_of(communicator, number));
    known[number] = &operation;
    for (const CollectiveLog* log : communicator.logs) {
      if (log->entered < number || log->completed.value_or(0) >= number) continue;
      (is_held(*log, operation) ? operation.held : operation.present).push_back(rank_of(log));
    }
    if (!operation.absent.empty() || !operation.held.empty() || !operation.unknown.empty())
      operation.present.clear();
    return operation;
  }

  Operation& exchange(const Communicator& communicator, int rank, const QueuedOperation& own) {
    Operation& operation = graph_.operations.emplace_back(
        Operation{.communicator = &communicator, .entry = own.entry});
    if (own.peer < 0) return operation;
    const FlightRecord* peer = record_of(own.peer);
    if (peer == nullptr) {
      operation.unknown = {own.peer};
      return operation;
    }
    const QueueSpan theirs = peer->queue;
    const QueuedOperation* match = find_answer(*peer, own.group, rank, own.kind);
    const QueueSpan ours = record_of(rank)->queue;
    if (match == nullptr && !peer->has_overrun) {
      operation.absent = {own.peer};
    } else if (peer->has_overrun ||
               std::cmp_greater_equal(match - theirs.data(), end_of_batch(theirs, 0)) ||
               std::cmp_greater_equal(&own - ours.data(), end_of_batch(ours, 0))) {
      operation.held = {own.peer};
    } else {
      operation.present = {rank, own.peer};
    }
    return operation;
  }

  bool add_held(const Communicator& communicator) {
    const std::uint64_t least =
        std::ranges::min(communicator.logs, {}, &CollectiveLog::entered)->entered;
    std::vector<int> held;
    for (const CollectiveLog* log : communicator.logs) {
      const auto blocked = blocked_since_.find(rank_of(log));
      if (log->entered == least && blocked != blocked_since_.end() &&
          blocked->second < log->last_ns)
        held.push_back(rank_of(log));
    }
    if (held.empty()) return false;
    Operation& operation = graph_.operations.emplace_back(collective_of(communicator, least));
    for (const CollectiveLog* log : communicator.logs) {
      if (graph_.is_waiting(rank_of(log)) || record_of(rank_of(log)) != nullptr) continue;
      wait_in(operation, rank_of(log));
      note_blocked(rank_of(log), log->last_ns);
    }
    operation.held = std::move(held);
    return true;
  }

  const LiveStacks* live_stacks_;
  const std::vector<Communicator>* communicators_;
  WaitGraph graph_;
  std::map<const Communicator*, std::map<std::uint64_t, Operation*>> collectives_;
  std::map<int, std::uint64_t> blocked_since_;  // by rank, and by its own clock
};

}  // namespace

std::vector<int> Operation::awaited() const {
  std::vector<int> ranks;
  for (const std::vector<int>* each : {&absent, &held, &unknown, &present})
    ranks.insert(ranks.end(), each->begin(), each->end());
  return ranks;
}

bool WaitGraph::is_waiting(int rank) const {
  const auto found = waits.find(rank);
  return found != waits.end() && !found->second.empty();
}

Operation collective_of(const Communicator& communicator, std::uint64_t number) {
  Operation operation{
      .communicator = &communicator, .number = number, .unknown = communicator.unknown};
  for (const CollectiveLog* log : communicator.logs) {
    // Lines that name no group may be of different groups.
    if (log->entered < number && !communicator.name.empty())
      operation.absent.push_back(rank_of(log));
    if (log->entered < number) continue;
    const CollectiveLog::Entry entry = entry_of(*log, number);
    if (operation.witness == nullptr || (operation.entry.call == 0 && entry.call != 0) ||
        (operation.entry.stack == 0 && entry.stack != 0)) {
      operation.witness = log;
      operation.entry = entry;
    }
  }
  return operation;
}

WaitGraph build_wait_graph(const LiveStacks& live_stacks,
                           const std::vector<Communicator>& communicators, bool is_stuck) {
  GraphBuilder builder(live_stacks, communicators);
  builder.add_dumps();
  for (const Communicator& each : communicators) {
    if (is_stuck || each.source == CollectiveLog::flight_recorder) builder.add_counts(each);
  }
  if (is_stuck) builder.add_held_recordings();
  return builder.take();
}

}  // namespace cutriage::analyzer
