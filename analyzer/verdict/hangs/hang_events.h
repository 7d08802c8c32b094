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
  std::vector<int> odd;            // as in Report, like the next two
  std::vector<int> suspects;
  std::vector<WaitLink> waits;
};

// Of the whole job, with all its parts. Gives `evidence.processes` the threads that were seen; of a
// large job, only the odd process and one from each place get theirs.
RanksCompared compare_ranks(Evidence& evidence, const FrameClassifier& frames);

// Inserts the events so that a failure from before the hang still comes first.
void add_hang_events(std::vector<Event> events, Evidence& evidence);

// Replaces each rank's story with its entry in `better`: where it hung says more than how it ended.
void retell(std::vector<RankStory> better, std::vector<RankStory>& stories);

}  // namespace cutriage::analyzer
