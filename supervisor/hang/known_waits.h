// Waits that spin, and so use the CPU without doing any work.
#pragma once

#include <sys/types.h>

#include <map>
#include <vector>

#include "lib/recording/format/frame.h"

namespace cutriage::supervisor::hang {

bool is_in_system_library(const recording::Frame& frame);
bool is_known_wait(const std::vector<recording::Frame>& stack);

// Samples these threads until one is found outside a known wait. A thread that cannot be sampled
// counts as working; with `may_stop` it is stopped and read instead.
bool all_in_known_waits(const std::map<pid_t, std::vector<pid_t>>& threads, bool may_stop);

}  // namespace cutriage::supervisor::hang
