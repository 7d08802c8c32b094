// What each place in a process's code holds of its host memory.
#pragma once

#include <cstdint>
#include <vector>

#include "analyzer/recordings/recorded_process.h"

namespace cutriage::analyzer {

// It neither exited nor crashed: it was killed, or is still running.
bool is_cut_short(const recording::Process& process);

// A process that exits may have freed its memory on the way. It is then shown when it held the most
// or was last refused any, and all others at their end.
bool is_shown_at_peak(const recording::Process& process);

// Largest first. Native stacks under the same Python frames are one place, and memory of unknown
// origin has no stack.
std::vector<MemorySite> holdings_of(const recording::Process& process,
                                    const recording::ProcessStacks& stacks);

}  // namespace cutriage::analyzer
