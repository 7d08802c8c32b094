// Reads the limits on the job's host memory.
#pragma once

#include <vector>

#include "lib/recording/format/memory_format.h"
#include "supervisor/memory/cgroup.h"
#include "supervisor/memory/process_tree.h"

namespace cutriage::supervisor::memory {

using recording::layout::MemoryLimit;

// The cgroup's limit or the machine's, whichever has less headroom. The OOM killer acts there.
MemoryLimit killing_limit(const Cgroup& cgroup);

// `limit`, unless some member has less headroom under an rlimit. Allocations fail there.
MemoryLimit binding_limit(MemoryLimit limit, const std::vector<Member>& members);

// Of /dev/shm. All is 0 if it has no size.
MemoryLimit shared_memory_limit();

}  // namespace cutriage::supervisor::memory
