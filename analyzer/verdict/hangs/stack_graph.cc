#include "analyzer/verdict/hangs/stack_graph.h"

#include <algorithm>
#include <map>
#include <string>

#include "analyzer/verdict/hangs/holdup.h"
#include "analyzer/verdict/hangs/wait_chain.h"
#include "lib/text/regex.h"

namespace cutriage::analyzer {
namespace {

constexpr const char* wait_for_gpu = "GPU";

// Empty if the stack does not name it.
std::string operation_of(const Position& position) {
  static const RE2 named("waiting in (.*)");
  if (position.kind == Wait::gpu) return wait_for_gpu;
  std::string name;
  RE2::FullMatch(position.doing, named, &name);
  return name;
}

// Sends and receives differ by design, and a wait that has no name may be for any collective.
bool is_named_collective(const std::string& operation) {
  static const RE2 exchange("(?i)send|recv|MPI_(?:Wait|Probe)|ncclGroupEnd");
  return !operation.empty() && operation != wait_for_gpu && !RE2::PartialMatch(operation, exchange);
}

class StackGraph {
 public:
  StackGraph(const Positions& positions, const LiveStacks& live_stacks) {
    // Processes that have no rank are numbered by their order.
    for (Position* each : positions.principals())
      ranks_.emplace(each->process->origin.rank.value_or(static_cast<int>(ranks_.size())), each);
    for (int rank = 0; rank < live_stacks.rank_count; ++rank) {
      if (positions.of_rank(rank) == nullptr) unseen_.push_back(rank);
    }
    std::map<std::string, std::vector<int>> waiting;
    for (const auto& [rank, position] : ranks_) {
      if (position->waits_for_others()) {
        waiting[operation_of(*position)].push_back(rank);
      } else {
        (position->thread->stack != 0 || position->kind != Wait::unknown ? outside_ : unread_)
            .push_back(rank);
      }
    }
    // Where the collectives are known to agree, ranks differ only in how far their CPUs ran ahead.
    const bool may_differ = live_stacks.logs.empty() && unseen_.empty() && outside_.empty();
    for (auto& [name, ranks] : waiting) add_operation(name, std::move(ranks), may_differ);
  }

  StackRoots find_roots() {
    if (graph_.operations.empty()) return {};
    const auto position_of = [&](int rank) {
      const auto found = ranks_.find(rank);
      return found == ranks_.end() ? nullptr : found->second;
    };
    Holdup holdup = find_holdup(seen_, {}, {}, position_of, true, graph_);
    std::erase_if(holdup.odd, [](const OddRank& each) { return each.how == OddRank::silent; });
    holdup.suspects.clear();
    StackRoots roots{.unseen = unseen_};
    if (holdup.odd.empty()) return roots;
    roots.wait_too = holdup.odd.front().how == OddRank::order;
    if (roots.wait_too) {
      std::vector<OddRank> fewer = outnumbered();
      roots.is_tie = fewer.empty();
      if (!roots.is_tie) holdup.odd = std::move(fewer);
    }
    for (const OddRank& each : holdup.odd) roots.odd.push_back(ranks_.at(each.rank));
    if (!roots.is_tie && roots.odd.front()->process->origin.rank) roots.chain = chain(holdup);
    return roots;
  }

 private:
  void add_operation(const std::string& name, std::vector<int> waiting, bool may_differ) {
    Operation& operation =
        graph_.operations.emplace_back(Operation{.communicator = &job_,
                                                 .number = is_named_collective(name) ? 1U : 0U,
                                                 .entry = {seen_.add_call({name})},
                                                 .waiting = std::move(waiting),
                                                 .absent = outside_,
                                                 .unknown = unread_});
    for (const int rank : operation.waiting) graph_.waits[rank].push_back(&operation);
    for (const auto& [rank, position] : ranks_) {
      if (may_differ && position->waits_for_others() &&
          !std::ranges::binary_search(operation.waiting, rank))
        operation.held.push_back(rank);
    }
  }

  // The circle is not broken until all ranks are in one collective.
  [[nodiscard]] std::vector<OddRank> outnumbered() const {
    const auto size_of = [](const Operation& each) { return each.waiting.size(); };
    const Operation& usual = *std::ranges::max_element(graph_.operations, {}, size_of);
    std::vector<OddRank> odd;
    for (const auto& [rank, waits] : graph_.waits) {
      if (size_of(*waits.front()) < size_of(usual)) odd.push_back({rank, OddRank::order, &usual});
    }
    return odd;
  }

  // A wait for the GPU need not be one for a rank, and a stack does not count collectives.
  [[nodiscard]] std::vector<WaitLink> chain(const Holdup& holdup) const {
    std::vector<WaitLink> links = chain_of(holdup, graph_, seen_);
    std::erase_if(links, [](const WaitLink& each) { return each.operation == wait_for_gpu; });
    for (WaitLink& each : links) {
      each.number = 0;
      each.is_presumed = true;
    }
    return links;
  }

  std::map<int, Position*> ranks_;
  std::vector<int> outside_;  // they wait for nobody
  std::vector<int> unread_;   // their snapshots have no stack
  std::vector<int> unseen_;
  LiveStacks seen_{.occasion = LiveStacks::hang};  // holds the operations' names
  Communicator job_;
  WaitGraph graph_;
};

}  // namespace

StackRoots find_stack_roots(const Positions& positions, const LiveStacks& live_stacks) {
  return StackGraph(positions, live_stacks).find_roots();
}

}  // namespace cutriage::analyzer
