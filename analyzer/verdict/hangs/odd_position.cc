#include "analyzer/verdict/hangs/odd_position.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include "lib/text/regex.h"

namespace cutriage::analyzer {
namespace {

using Group = std::vector<Position*>;

// The largest first, and in a tie the group with the lowest rank.
std::vector<Group> groups_of(const Positions& positions) {
  std::vector<Group> groups;
  std::map<std::size_t, std::size_t> by_place;
  for (Position* position : positions.principals()) {
    const auto [entry, is_new] = by_place.try_emplace(position->place, groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(position);
  }
  std::ranges::stable_sort(groups, std::greater(), &Group::size);
  return groups;
}

bool waits_for_others(const Group& group) { return group.front()->waits_for_others(); }

// Of the places outside any wait for others, the one with the fewest ranks comes first.
OddPosition find_outside(const std::vector<Group>& groups, const Group& waiting) {
  OddPosition result{.usual = waiting};
  for (const Group& group : groups) {
    const bool is_seen = group.front()->thread->stack != 0 || group.front()->kind != Wait::unknown;
    if (waits_for_others(group) || !is_seen) continue;
    Group other = group;
    if (result.odd.empty() || group.size() < result.odd.size()) std::swap(other, result.odd);
    result.also_odd.insert(result.also_odd.end(), other.begin(), other.end());
    result.how = OddPosition::outside;
  }
  return result;
}

// Sends and receives differ by design, and a wait that has no name may be for any collective.
bool is_in_named_collective(const Group& group) {
  static const RE2 exchange("(?i)send|recv|MPI_(?:Wait|Probe)|ncclGroupEnd|other ranks");
  return group.front()->kind == Wait::ranks && !RE2::PartialMatch(group.front()->doing, exchange);
}

OddPosition find_different(const std::vector<Group>& groups) {
  if (!std::ranges::all_of(groups, is_in_named_collective)) return {};
  const Group* odd = nullptr;
  for (const Group& group : groups) {
    if (group.front()->doing != groups.front().front()->doing &&
        (odd == nullptr || group.size() < odd->size()))
      odd = &group;
  }
  return odd == nullptr ? OddPosition() : OddPosition{OddPosition::differ, *odd, groups.front()};
}

}  // namespace

OddPosition find_odd_position(const Positions& positions, const LiveStacks& live_stacks) {
  const std::vector<Group> groups = groups_of(positions);
  if (groups.empty()) return {};
  const auto waiting = std::ranges::find_if(groups, waits_for_others);
  OddPosition result{.usual = waiting != groups.end() ? *waiting : groups.front()};
  if (waiting != groups.end()) {
    if (OddPosition outside = find_outside(groups, *waiting); !outside.odd.empty()) return outside;
    for (int rank = 0; rank < live_stacks.rank_count; ++rank) {
      if (positions.of_rank(rank) == nullptr) result.absent_ranks.push_back(rank);
    }
  }
  // Where the collectives are known to agree, ranks differ only in how far their CPUs ran ahead.
  if (result.absent_ranks.empty() && live_stacks.logs.empty()) {
    if (OddPosition differ = find_different(groups); !differ.odd.empty()) return differ;
  }
  const bool has_majority =
      groups.size() > 1 && 2 * groups.front().size() > positions.principals().size();
  if (has_majority && groups.back().front()->thread->stack != 0) {
    return {OddPosition::minority, *std::ranges::min_element(groups, {}, &Group::size),
            groups.front()};
  }
  if (!result.absent_ranks.empty()) result.how = OddPosition::absent;
  return result;
}

std::vector<WaitLink> chain_of_stacks(const Positions& positions, const std::vector<int>& odd) {
  static const RE2 named("waiting in (.*)");
  std::vector<WaitLink> chain;
  for (const Position* each : positions.principals()) {
    const std::optional<int> rank = each->process->origin.rank;
    if (each->kind != Wait::ranks || !rank || odd.empty()) continue;
    std::string operation = "collective";
    RE2::FullMatch(each->doing, named, &operation);
    auto link = std::ranges::find(chain, operation, &WaitLink::operation);
    if (link == chain.end()) link = chain.insert(link, {.waits_for = odd, .operation = operation});
    link->ranks.push_back(*rank);
  }
  return chain;
}

}  // namespace cutriage::analyzer
