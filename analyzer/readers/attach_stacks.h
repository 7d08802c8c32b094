#pragma once

#include <vector>

#include "analyzer/evidence/evidence.h"

namespace cutriage::analyzer {

// Gives the events of one log the stacks that were printed with them. A stack that belongs to no
// event stays an event itself.
void attach_stacks(std::vector<Event>& events);

}  // namespace cutriage::analyzer
