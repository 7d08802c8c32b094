// What the lines of PyTorch's NCCL watchdog say of each rank's collectives.
#pragma once

#include "analyzer/model/live_stacks.h"

namespace cutriage::analyzer {

// From the events `collective_state` and `collective_timeout`. A timeout does not name its group,
// so without a state line its log has no communicator, and `entered` is only a lower bound.
void add_watchdog_logs(const std::vector<Event>& events, LiveStacks& live_stacks);

}  // namespace cutriage::analyzer
