// Takes one run through the stages of a verdict: match, link, and find the first cause.
#pragma once

#include <vector>

#include "analyzer/verdict/chain.h"
#include "analyzer/verdict/match.h"

namespace cutriage::analyzer {

// Its findings refer to the run's events.
struct RunVerdict {
  Matches matches;
  std::vector<Link> links;        // for each of matches.findings
  std::vector<Finding> standing;  // those on the chain, and the harmless ones
  std::vector<Finding> failures;  // best first; none if the run is known to have succeeded
};

// Prepares the job's events, and leaves it those of its last run. Returns the quoted errors.
std::vector<Event> keep_last_run(Matcher& matcher, Evidence& job);

// With `stops_follow`, a signal from outside is known to be the launcher's answer to a failure.
RunVerdict judge_run(Matcher& matcher, const Evidence& run, bool stops_follow = false,
                     MatchOptions options = {});

}  // namespace cutriage::analyzer
