// Groups the ranks that had the same outcome (their "story"), and names lists of ranks and hosts.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

struct RankStory {
  Origin origin;
  std::string story;  // a phrase with no subject, for one rank or many: "waiting in all_reduce"
  bool is_own_failure = false;
};

struct RankGroup {
  std::vector<int> ranks;          // ascending; empty if only their hosts are known
  std::vector<std::string> hosts;  // those that are known, in the order of their ranks
  std::string story;
};

// One step of the chain of waits that leads to the odd ranks. The lists ascend.
struct WaitLink {
  std::vector<int> ranks;
  std::vector<int> waits_for;  // empty if all ranks have entered the operation
  std::string operation;
  std::uint64_t number = 0;  // of the collective in its group; 0 if it has none, or they differ
  std::string group;         // its description, or else its name; empty if it is not known
  bool is_presumed = false;  // stacks do not tell for which of them, or through whom
};

// One group for each story, the smallest first.
std::vector<RankGroup> fold_ranks(std::vector<RankStory> stories);

// "0-36,38-511". Past `most_runs` it ends like "0,2,4 and 253 more".
std::string format_ranks(std::vector<int> ranks, std::size_t most_runs = 8);

// "rank 37" or "ranks 0-36,38-511".
std::string name_ranks(const std::vector<int>& ranks);

// "node1, node2, node3 and 61 more".
std::string name_hosts(const std::vector<std::string>& hosts);

}  // namespace cutriage::analyzer
