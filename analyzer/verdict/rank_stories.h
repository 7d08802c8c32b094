// What became of each rank, in a few words.
#pragma once

#include <vector>

#include "analyzer/model/rank_groups.h"
#include "analyzer/verdict/finding.h"

namespace cutriage::analyzer {

// For the ranks in Roster::present and Roster::alike. Call demote_bystanders first.
std::vector<RankStory> stories_of(const std::vector<Finding>& findings, const Evidence& evidence);

// The ranks that failed by themselves, together with those that `stopped` and held up the rest.
std::vector<int> odd_ranks_of(const std::vector<RankStory>& stories, const Report& report,
                              Standing of_verdict, std::vector<int> stopped);

// The first failure's group comes first, and then those that are absent. Empty for one rank.
std::vector<RankGroup> group_ranks(std::vector<RankStory> stories, const Roster& roster,
                                   const Report& report, Standing of_verdict);

}  // namespace cutriage::analyzer
