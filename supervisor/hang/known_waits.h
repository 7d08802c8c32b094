// Waits that spin, and so use the CPU without doing any work.
#pragma once

#include <sys/types.h>

#include <map>
#include <vector>

#include "recording/frame.h"

namespace cutriage::supervisor::hang {

bool is_known_wait(const std::vector<recording::Frame>& stack);

// Stops each of these threads for a moment, until one is found outside a known wait. One that
// cannot be looked at is taken to be working.
bool all_in_known_waits(const std::map<pid_t, std::vector<pid_t>>& threads);

}  // namespace cutriage::supervisor::hang
