// What became of each rank, in a few words.
#pragma once

#include <vector>

#include "analyzer/model/rank_groups.h"
#include "analyzer/verdict/finding.h"

namespace cutriage::analyzer {

// For the ranks in Roster::present and Roster::alike. Call demote_bystanders first.
std::vector<RankStory> stories_of(const std::vector<Finding>& findings, const Evidence& evidence);

// The first failure's group comes first, and then those that are absent. Empty for one rank.
std::vector<RankGroup> group_ranks(std::vector<RankStory> stories, const Roster& roster,
                                   const Report& report, Standing of_verdict);

}  // namespace cutriage::analyzer
