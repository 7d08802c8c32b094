// Rules see what one supervisor recorded. So in a job that had several, each part is judged by
// itself, and the diagnosis is that of the part that failed first.
#pragma once

#include <vector>

#include "analyzer/model/rank_groups.h"
#include "analyzer/verdict/match.h"

namespace cutriage::analyzer {

struct Narrowing {
  std::vector<RankStory> stories;  // of the ranks of all parts
  bool stops_follow = false;       // signals from outside came after a failure
};

// Makes the events, memory and ranks of the part that failed first the job's own.
Narrowing narrow_to_first_part(Matcher& matcher, Evidence& evidence);

}  // namespace cutriage::analyzer
