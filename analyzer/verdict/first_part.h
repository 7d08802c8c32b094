// Rules see what one supervisor recorded. So in a job that had several, each part is judged by
// itself, and the diagnosis is that of the part that failed first.
#pragma once

#include <string>
#include <vector>

#include "analyzer/model/rank_groups.h"
#include "analyzer/verdict/judge.h"

namespace cutriage::analyzer {

struct Narrowing {
  std::vector<RankStory> stories;  // of the ranks of all parts
  bool stops_follow = false;       // signals from outside came after a failure
};

// Makes the events, memory and ranks of the part that failed first the job's own.
Narrowing narrow_to_first_part(Judge& judge, Evidence& evidence);

// A note for each of the attempts that a launcher restarted.
std::vector<std::string> notes_on_earlier_attempts(Judge& judge, Evidence& evidence);

}  // namespace cutriage::analyzer
