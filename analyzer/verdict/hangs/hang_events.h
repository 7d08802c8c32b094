// Compares the ranks of a job, and tells the rules how they differ.
#pragma once

#include <vector>

#include "analyzer/model/rank_groups.h"
#include "analyzer/model/stack_tree.h"
#include "analyzer/rulebook/frame_kinds.h"

namespace cutriage::analyzer {

struct RanksCompared {
  StackTree tree;
  std::vector<RankStory> stories;  // of the ranks that were seen alive, or waiting in a collective
  std::vector<Event> events;       // those of rules/hang.yaml
};

// Of the whole job, with all its parts. Gives `evidence.processes` the threads that were seen; of a
// large job, only the odd process and one from each place get theirs.
RanksCompared compare_ranks(Evidence& evidence, const FrameClassifier& frames);

// Puts them where a failure that came before the job stood still keeps its place as the first.
void add_hang_events(std::vector<Event> events, Evidence& evidence);

// Where a rank was says more than how it then ended.
void retell(std::vector<RankStory> better, std::vector<RankStory>& stories);

// Whether where the processes were bears on a verdict with this cause.
bool is_about_standing_still(const std::string& cause);

}  // namespace cutriage::analyzer
