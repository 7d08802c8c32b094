#pragma once

#include <vector>

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

// Gives the events of one log the stacks that were printed with them, and leaves them in no order.
void attach_stacks(std::vector<Event>& events);

}  // namespace cutriage::analyzer
