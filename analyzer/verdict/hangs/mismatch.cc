#include "analyzer/verdict/hangs/mismatch.h"

#include <algorithm>
#include <map>
#include <optional>

#include "analyzer/verdict/hangs/dumps.h"

namespace cutriage::analyzer {
namespace {

bool disagree(const CollectiveCall& a, const CollectiveCall& b) {
  return !a.operation.empty() && !b.operation.empty() &&
         (a.operation != b.operation ||
          (!a.shape.empty() && !b.shape.empty() && a.shape != b.shape));
}

std::optional<std::uint64_t> first_disagreement(const Communicator& communicator,
                                                const LiveStacks& live_stacks) {
  // A dump and a line of the watchdog give a shape in different words.
  std::map<std::pair<std::uint64_t, CollectiveLog::Source>, std::uint32_t> first_calls;
  std::optional<std::uint64_t> first;
  for (const CollectiveLog* log : communicator.logs) {
    std::uint64_t number = log->entered - log->latest.size();
    for (const CollectiveLog::Entry& entry : log->latest) {
      if (++number <= log->completed.value_or(0) || entry.call == 0) continue;
      const std::uint32_t other =
          first_calls.try_emplace({number, log->source}, entry.call).first->second;
      if (other != entry.call &&
          disagree(live_stacks.calls[other], live_stacks.calls[entry.call])) {
        first = std::min(first.value_or(number), number);
      }
    }
  }
  return first;
}

// The call that most ranks made. A tie goes to the call that is commoner in the logs.
std::uint32_t usual_call(const Communicator& communicator, std::uint64_t number) {
  std::map<std::uint32_t, std::pair<std::size_t, std::size_t>> counts;
  for (const CollectiveLog* log : communicator.logs) {
    ++counts[entry_of(*log, number).call].first;
    for (const CollectiveLog::Entry& entry : log->latest) ++counts[entry.call].second;
  }
  counts.erase(0);
  return std::ranges::max_element(counts, {}, [](const auto& each) { return each.second; })->first;
}

}  // namespace

std::vector<OddRank> find_mismatches(const LiveStacks& live_stacks,
                                     const std::vector<Communicator>& communicators,
                                     WaitGraph& graph) {
  std::vector<OddRank> clear;
  std::vector<OddRank> guessed;  // in the first tie
  for (const Communicator& communicator : communicators) {
    const std::optional<std::uint64_t> number = first_disagreement(communicator, live_stacks);
    if (!number) continue;
    const CollectiveCall& usual = live_stacks.calls[usual_call(communicator, *number)];
    Operation& operation =
        graph.operations.emplace_back(Operation{.communicator = &communicator, .number = *number});
    std::vector<OddRank> odd;
    for (const CollectiveLog* log : communicator.logs) {
      const CollectiveLog::Entry entry = entry_of(*log, *number);
      if (entry.call == 0 || log->source != communicator.source) continue;
      if (disagree(live_stacks.calls[entry.call], usual)) {
        odd.push_back({rank_of(log), OddRank::another, &operation, entry});
        operation.absent.push_back(rank_of(log));
        continue;
      }
      if (operation.witness == nullptr) {
        operation.witness = log;
        operation.entry = entry;
      }
      operation.waiting.push_back(rank_of(log));
      std::vector<const Operation*>& waits = graph.waits[rank_of(log)];
      waits.insert(waits.begin(), &operation);
    }
    if (odd.size() < operation.waiting.size()) {
      clear.insert(clear.end(), odd.begin(), odd.end());
    } else if (guessed.empty() && !operation.waiting.empty()) {
      guessed = std::move(odd);
    }
  }
  return clear.empty() ? guessed : clear;
}

}  // namespace cutriage::analyzer
