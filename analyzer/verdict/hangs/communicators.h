// Gathers what the dumps, the injector and the watchdog's lines say of each communicator.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "analyzer/model/live_stacks.h"

namespace cutriage::analyzer {

struct Communicator {
  std::string name;                     // empty for watchdog lines that name no group
  const ProcessGroup* group = nullptr;  // only if a dump lists it
  CollectiveLog::Source source = CollectiveLog::recording;
  std::vector<const CollectiveLog*> logs;  // by rank
  std::vector<int> unknown;                // the members that have no log
  bool has_all_members = false;            // they are all in those two lists
  const ProcessGroup* namesake = nullptr;  // of the injector's: the same group in the dumps

  // Null if no dump says what it is called.
  [[nodiscard]] const ProcessGroup* named() const { return group != nullptr ? group : namesake; }
};

// Those of the dumps come first, each at the index of its group. `known_ranks` are those that the
// job had, in order.
std::vector<Communicator> communicators_of(const LiveStacks& live_stacks,
                                           const std::vector<int>& known_ranks);

// Null if that rank has no log of the communicator.
const CollectiveLog* log_in(const Communicator& communicator, int rank);

inline int rank_of(const CollectiveLog* log) { return log->origin.rank.value_or(0); }

}  // namespace cutriage::analyzer
