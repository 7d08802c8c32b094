#include "analyzer/verdict/hangs/completions.h"

#include <algorithm>
#include <ranges>
#include <string>

namespace cutriage::analyzer {
namespace {

constexpr std::size_t longest_lag = 64;

}  // namespace

Completions::Completions(const LiveStacks& live_stacks,
                         const std::vector<Communicator>& communicators, const Pipelines& pipelines)
    : live_stacks_(&live_stacks), communicators_(&communicators), passed_(communicators.size()) {
  for (const Communicator& each : communicators) {
    std::uint64_t& most = most_completed_.emplace_back();
    for (const CollectiveLog* log : each.logs) most = std::max(most, log->completed.value_or(0));
  }
  std::map<int, std::map<std::uint32_t, std::uint64_t>> outlived;
  for (const int rank : live_stacks.dumps | std::views::keys)
    outlived[rank] = outlived_by(rank, pipelines);
  for (std::uint32_t group = 0; group < communicators.size(); ++group) {
    for (const CollectiveLog* log : communicators[group].logs)
      passed_[group].push_back(std::max(log->completed.value_or(0), outlived[rank_of(log)][group]));
    std::ranges::sort(passed_[group]);
  }
}

// PyTorch's all_to_all exchanges a message with every peer, even an empty one.
bool Completions::was_started_by_all(const QueuedOperation& own) const {
  const std::string& operation = live_stacks_->calls[own.entry.call].operation;
  return own.kind == QueuedOperation::collective && own.number <= most_completed_[own.group] &&
         (needs_all_ranks(operation) || operation == "all_to_all");
}

bool Completions::have_others_finished(const QueuedOperation& own) const {
  const std::vector<std::uint64_t>& counts = passed_[own.group];
  const Communicator& communicator = (*communicators_)[own.group];
  return own.kind == QueuedOperation::collective && communicator.has_all_members &&
         communicator.unknown.empty() && counts.size() > 1 && counts[1] >= own.number;
}

// A receive proves nothing, as a small message is sent before its receiver has started.
std::map<std::uint32_t, std::uint64_t> Completions::outlived_by(int rank,
                                                                const Pipelines& pipelines) const {
  std::map<std::uint32_t, std::uint64_t> outlived;
  const QueuedOperation* last = nullptr;
  for (const QueuedOperation& each :
       live_stacks_->dumps.at(rank).queue | std::views::take(longest_lag)) {
    const bool is_known = was_started_by_all(each);
    if (last != nullptr && (is_known || (each.kind == QueuedOperation::send &&
                                         pipelines.is_answered(rank, {&each, 1}, {}))))
      outlived[last->group] = last->number;
    if (is_known) last = &each;
  }
  return outlived;
}

}  // namespace cutriage::analyzer
