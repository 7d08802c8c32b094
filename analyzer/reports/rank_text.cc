#include "analyzer/reports/rank_text.h"

#include <algorithm>
#include <set>

namespace cutriage::analyzer {

std::vector<std::string> rank_lines(const std::vector<RankGroup>& groups, std::size_t most) {
  std::set<std::string> hosts;
  for (const RankGroup& group : groups) hosts.insert(group.hosts.begin(), group.hosts.end());
  std::vector<std::string> lines;
  for (std::size_t i = 0; i < std::min(groups.size(), most); ++i) {
    const RankGroup& group = groups[i];
    const bool by_host = group.ranks.empty();
    std::string& line =
        lines.emplace_back(by_host ? name_hosts(group.hosts) : name_ranks(group.ranks));
    line += ": " + group.story;
    if (!by_host && hosts.size() > 1 && !group.hosts.empty())
      line += " (" + name_hosts(group.hosts) + ")";
  }
  if (groups.size() > most)
    lines.push_back("and " + std::to_string(groups.size() - most) +
                    " more groups, with --format json");
  return lines;
}

}  // namespace cutriage::analyzer
