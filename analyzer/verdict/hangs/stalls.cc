#include "analyzer/verdict/hangs/stalls.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

namespace cutriage::analyzer {
namespace {

class Exchanges {
 public:
  Exchanges(const LiveStacks& live_stacks, const Pipelines& pipelines, const Fronts& fronts)
      : live_stacks_(&live_stacks), pipelines_(&pipelines), fronts_(&fronts) {}

  // Those with whom this send or receive, or another of its batch, should have finished.
  [[nodiscard]] std::vector<int> stalled_peers(int rank, const QueuedOperation& own) const {
    std::vector<int> peers;
    if (!is_met(rank, own)) return peers;
    for (const QueuedOperation& each : fronts_->batch_of(rank, own)) {
      const QueuedOperation* answer = answer_to(rank, each);
      if (answer != nullptr && is_met(each.peer, *answer)) peers.push_back(each.peer);
    }
    return peers;
  }

 private:
  [[nodiscard]] const QueuedOperation* answer_to(int rank, const QueuedOperation& own) const {
    const auto peer = live_stacks_->dumps.find(own.peer);
    if (peer == live_stacks_->dumps.end()) return nullptr;
    return find_answer(peer->second, own.group, rank, own.kind);
  }

  // Whether each of its batch has had its answer, or has one that is free to start.
  [[nodiscard]] bool is_met(int rank, const QueuedOperation& own) const {
    const QueueSpan batch = fronts_->batch_of(rank, own);
    return !batch.empty() && std::ranges::all_of(batch, [&](const QueuedOperation& each) {
      return has_free_answer(rank, each) || pipelines_->is_answered(rank, {&each, 1}, {});
    });
  }

  [[nodiscard]] bool has_free_answer(int rank, const QueuedOperation& own) const {
    const QueuedOperation* answer = answer_to(rank, own);
    const QueueSpan batch = answer == nullptr ? QueueSpan() : fronts_->batch_of(own.peer, *answer);
    return !batch.empty() && fronts_->is_free(own.peer, batch.front());
  }

  const LiveStacks* live_stacks_;
  const Pipelines* pipelines_;
  const Fronts* fronts_;
};

}  // namespace

std::set<int> find_stalled_ranks(const LiveStacks& live_stacks, const Pipelines& pipelines,
                                 const Fronts& fronts, const std::set<int>& stopped) {
  const Exchanges exchanges(live_stacks, pipelines, fronts);
  std::set<int> stalled;
  std::map<std::pair<std::uint32_t, std::uint64_t>, std::vector<int>> collectives;
  for (const auto& [rank, record] : live_stacks.dumps) {
    if (stopped.contains(rank)) continue;
    for (const QueuedOperation* each : fronts.free_of(rank)) {
      if (each->kind == QueuedOperation::collective) {
        collectives[{each->group, each->number}].push_back(rank);
        continue;
      }
      for (const int peer : exchanges.stalled_peers(rank, *each)) {
        if (!stopped.contains(peer)) stalled.insert({rank, peer});
      }
    }
  }
  for (const auto& [key, ranks] : collectives) {
    if (ranks.size() == live_stacks.groups[key.first].members.size())
      stalled.insert(ranks.begin(), ranks.end());
  }
  return stalled;
}

}  // namespace cutriage::analyzer
