// Waits that spin, and so use the CPU without doing any work.
#pragma once

#include <vector>

#include "lib/recording/format/frame.h"

namespace cutriage::supervisor::hang {

bool is_in_system_library(const recording::Frame& frame);
bool is_known_wait(const std::vector<recording::Frame>& stack);

}  // namespace cutriage::supervisor::hang
