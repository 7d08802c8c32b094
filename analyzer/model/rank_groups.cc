#include "analyzer/model/rank_groups.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "lib/text/strings.h"

namespace cutriage::analyzer {

std::vector<RankGroup> fold_ranks(std::vector<RankStory> stories) {
  std::ranges::stable_sort(stories, {}, [](const RankStory& each) { return each.origin.rank; });
  std::vector<RankGroup> groups;
  std::map<std::string, std::size_t> places;
  std::set<std::pair<std::size_t, std::string>> hosts;
  for (const auto& [origin, story, is_own_failure] : stories) {
    const auto [found, is_new] = places.try_emplace(story, groups.size());
    if (is_new) groups.push_back({.story = story});
    RankGroup& group = groups[found->second];
    if (origin.rank && (group.ranks.empty() || group.ranks.back() != *origin.rank))
      group.ranks.push_back(*origin.rank);
    if (!origin.host.empty() && hosts.emplace(found->second, origin.host).second)
      group.hosts.push_back(origin.host);
  }
  std::ranges::stable_sort(groups, {}, [](const RankGroup& each) { return each.ranks.size(); });
  return groups;
}

std::string format_ranks(std::vector<int> ranks, std::size_t most_runs) {
  std::ranges::sort(ranks);
  ranks.erase(std::ranges::unique(ranks).begin(), ranks.end());
  std::string text;
  for (std::size_t first = 0, runs = 0; first < ranks.size(); ++runs) {
    if (runs == most_runs) return fmt::format("{} and {} more", text, ranks.size() - first);
    std::size_t last = first;
    while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
    text += fmt::format("{}{}", first == 0 ? "" : ",", ranks[first]);
    if (last != first) text += fmt::format("-{}", ranks[last]);
    first = last + 1;
  }
  return text;
}

std::string name_ranks(const std::vector<int>& ranks) {
  return (ranks.size() == 1 ? "rank " : "ranks ") + format_ranks(ranks);
}

std::string name_hosts(const std::vector<std::string>& hosts) {
  constexpr std::size_t most_named = 3;
  if (hosts.size() <= most_named) return join(hosts, ", ");
  return fmt::format("{} and {} more", join(std::span(hosts).first(most_named), ", "),
                     hosts.size() - most_named);
}

}  // namespace cutriage::analyzer
