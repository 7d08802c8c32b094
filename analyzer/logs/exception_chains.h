// Links the Python exceptions of one log that were raised from each other, or that wrap each other.
#pragma once

#include <vector>

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

// The events of each stream are in order. Sets the fields `wraps_at`, `last_raised_at`,
// `led_to_last` and `outermost`, and continues the stack of a cause with the frames that it was
// raised through.
void link_exceptions(std::vector<Event>& events);

}  // namespace cutriage::analyzer
