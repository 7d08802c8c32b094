// Gives the events of one log the stacks that were printed near them.
#pragma once

#include <vector>

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

// Leaves the events in no particular order.
void attach_stacks(std::vector<Event>& events);

}  // namespace cutriage::analyzer
