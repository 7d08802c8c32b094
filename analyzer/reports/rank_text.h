#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "analyzer/model/rank_groups.h"

namespace cutriage::analyzer {

// "ranks 0-36,38-511: saw a peer go (node1, node2, node3 and 61 more)", for each of the first
// `most` groups. Hosts are left out if there is only one. The text is not escaped.
std::vector<std::string> rank_lines(const std::vector<RankGroup>& groups, std::size_t most);

}  // namespace cutriage::analyzer
