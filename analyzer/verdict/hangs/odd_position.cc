#include "analyzer/verdict/hangs/odd_position.h"

#include <algorithm>
#include <map>
#include <set>

#include "analyzer/verdict/hangs/stack_graph.h"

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

// Of the places that the roots are in, the one with the fewest ranks is told.
OddPosition of_roots(StackRoots roots, const std::vector<Group>& groups) {
  OddPosition result{.how = roots.wait_too ? OddPosition::differ : OddPosition::outside,
                     .is_tie = roots.is_tie,
                     .absent_ranks = std::move(roots.unseen),
                     .chain = std::move(roots.chain)};
  const std::set<const Position*> odd(roots.odd.begin(), roots.odd.end());
  for (Group group : groups) {
    if (odd.contains(group.front())) {
      if (result.odd.empty() || group.size() < result.odd.size()) std::swap(group, result.odd);
      result.also_odd.insert(result.also_odd.end(), group.begin(), group.end());
    } else if (result.usual.empty() && group.front()->waits_for_others()) {
      result.usual = std::move(group);
    }
  }
  return result;
}

}  // namespace

OddPosition find_odd_position(const Positions& positions, const LiveStacks& live_stacks) {
  const std::vector<Group> groups = groups_of(positions);
  if (groups.empty()) return {};
  StackRoots roots = find_stack_roots(positions, live_stacks);
  if (!roots.odd.empty()) return of_roots(std::move(roots), groups);
  const bool has_majority =
      groups.size() > 1 && 2 * groups.front().size() > positions.principals().size();
  if (has_majority && groups.back().front()->thread->stack != 0) {
    return {.how = OddPosition::minority,
            .odd = *std::ranges::min_element(groups, {}, &Group::size),
            .usual = groups.front()};
  }
  const auto waiting = std::ranges::find_if(
      groups, [](const Group& group) { return group.front()->waits_for_others(); });
  return {.how = roots.unseen.empty() ? OddPosition::none : OddPosition::absent,
          .usual = waiting != groups.end() ? *waiting : groups.front(),
          .absent_ranks = std::move(roots.unseen)};
}

}  // namespace cutriage::analyzer
