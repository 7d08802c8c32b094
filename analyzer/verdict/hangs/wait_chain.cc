#include "analyzer/verdict/hangs/wait_chain.h"

#include <algorithm>
#include <map>
#include <set>

namespace cutriage::analyzer {
namespace {

class ChainBuilder {
 public:
  ChainBuilder(const WaitGraph& graph, const LiveStacks& live_stacks)
      : graph_(&graph), live_stacks_(&live_stacks) {
    for (const Operation& each : graph.operations) {
      if (each.waiting.empty()) continue;
      for (const int rank : each.awaited()) awaiting_[rank].push_back(&each);
    }
  }

  void add_stalls(const std::vector<const Operation*>& stalls) {
    Links links;
    for (const Operation* each : stalls) {
      for (const int rank : each->waiting) add_to(links, *each, rank);
    }
    flush(links);
  }

  void spread_from(std::vector<int> ranks) {
    listed_.insert(ranks.begin(), ranks.end());
    while (!ranks.empty()) ranks = add_layer(ranks);
  }

  std::vector<WaitLink> take() { return std::move(chain_); }

 private:
  using Links = std::map<std::pair<std::string, std::string>, WaitLink>;

  WaitLink& add_to(Links& links, const Operation& operation, int rank) const {
    const std::string name = operation_text(operation.entry, *live_stacks_);
    const Communicator& communicator = *operation.communicator;
    const bool is_described =
        communicator.named() != nullptr && !communicator.named()->description.empty();
    const WaitLink blank{
        .operation = name, .number = operation.number, .group = group_text(communicator)};
    WaitLink& link =
        links.try_emplace({is_described ? blank.group : "", name}, blank).first->second;
    if (link.number != operation.number) link.number = 0;
    if (link.group != blank.group) link.group.clear();
    link.ranks.push_back(rank);
    return link;
  }

  void flush(Links& links) {
    const std::size_t start = chain_.size();
    for (auto& [key, link] : links) {
      for (std::vector<int>* ranks : {&link.ranks, &link.waits_for}) {
        std::ranges::sort(*ranks);
        ranks->erase(std::ranges::unique(*ranks).begin(), ranks->end());
      }
      chain_.push_back(std::move(link));
    }
    std::ranges::stable_sort(chain_.begin() + static_cast<std::ptrdiff_t>(start), chain_.end(),
                             std::greater(),
                             [](const WaitLink& each) { return each.ranks.size(); });
  }

  // Returns the ranks that wait for the given ones.
  std::vector<int> add_layer(const std::vector<int>& awaited) {
    std::map<const Operation*, std::vector<int>> reached;
    std::set<int> next;
    for (const int rank : awaited) {
      for (const Operation* each : awaiting_[rank]) {
        if (!passed_.contains(each)) reached[each].push_back(rank);
      }
    }
    for (const auto& [operation, ranks] : reached) {
      passed_.insert(operation);
      for (const int rank : operation->waiting) {
        if (listed_.insert(rank).second) next.insert(rank);
      }
    }
    Links links;
    for (const int rank : next) {
      const Operation* operation = *std::ranges::find_if(
          graph_->waits.at(rank), [&](const Operation* each) { return reached.contains(each); });
      std::ranges::copy(std::exchange(reached[operation], {}),
                        std::back_inserter(add_to(links, *operation, rank).waits_for));
    }
    flush(links);
    return {next.begin(), next.end()};
  }

  const WaitGraph* graph_;
  const LiveStacks* live_stacks_;
  std::map<int, std::vector<const Operation*>> awaiting_;
  std::set<const Operation*> passed_;
  std::set<int> listed_;
  std::vector<WaitLink> chain_;
};

}  // namespace

std::vector<WaitLink> chain_of(const Holdup& holdup, const WaitGraph& graph,
                               const LiveStacks& live_stacks) {
  if (holdup.looks_healthy || (holdup.odd.empty() && holdup.suspects.empty())) return {};
  ChainBuilder builder(graph, live_stacks);
  std::vector<int> odd(holdup.odd.size());
  std::ranges::transform(holdup.odd, odd.begin(), &OddRank::rank);
  for (const Operation* each : holdup.stalls)
    odd.insert(odd.end(), each->waiting.begin(), each->waiting.end());
  builder.add_stalls(holdup.stalls);
  builder.spread_from(std::move(odd));
  builder.spread_from({holdup.suspects.begin(), holdup.suspects.end()});
  return builder.take();
}

std::string operation_text(CollectiveLog::Entry entry, const LiveStacks& live_stacks,
                           bool with_shape) {
  const CollectiveCall& call = live_stacks.calls[entry.call];
  if (call.operation.empty()) return "collective";
  return call.operation + (with_shape && !call.shape.empty() ? " of " + call.shape : "");
}

std::string group_text(const Communicator& communicator) {
  const ProcessGroup* group = communicator.named();
  if (group == nullptr || group->name == default_group) return "";
  return group->description.empty() ? group->name : group->description;
}

}  // namespace cutriage::analyzer
