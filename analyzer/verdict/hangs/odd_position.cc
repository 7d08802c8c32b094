#include "analyzer/verdict/hangs/odd_position.h"

#include <algorithm>
#include <map>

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

// A rank that is stopped waits for nobody, wherever the signal caught it.
bool waits_for_others(const Group& group) {
  return group.front()->kind == Wait::ranks || group.front()->kind == Wait::gpu;
}

}  // namespace

OddPosition find_odd_position(const Positions& positions, int rank_count) {
  const std::vector<Group> groups = groups_of(positions);
  if (groups.empty()) return {};
  const auto waiting = std::ranges::find_if(groups, waits_for_others);
  OddPosition result{.usual = waiting != groups.end() ? *waiting : groups.front()};
  if (waiting != groups.end()) {
    const Group* outside = nullptr;
    for (const Group& group : groups) {
      const bool is_seen =
          group.front()->thread->stack != 0 || group.front()->kind != Wait::unknown;
      if (waits_for_others(group) || !is_seen) continue;
      if (outside == nullptr || group.size() < outside->size()) outside = &group;
    }
    if (outside != nullptr) return {OddPosition::outside, *outside, result.usual};
    for (int rank = 0; rank < rank_count; ++rank) {
      if (positions.of_rank(rank) == nullptr) result.absent_ranks.push_back(rank);
    }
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

}  // namespace cutriage::analyzer
