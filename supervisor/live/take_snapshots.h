// Named stacks of processes that go on.
#pragma once

#include <sys/types.h>

#include <functional>
#include <vector>

#include "recording/job_snapshots.h"
#include "supervisor/child_process.h"

namespace cutriage::supervisor {

struct SnapshotPlan {
  int rounds = 1;
  Clock::duration pause{};
  std::vector<pid_t> threads;       // of a single process; all unless given
  std::function<void()> on_copied;  // no process will be stopped again
};

// Forks children, and reaps every child of the caller. A process that ends meanwhile is left out.
recording::JobSnapshots take_snapshots(const std::vector<pid_t>& processes,
                                       const SnapshotPlan& plan);

// Children that this process inherited across exec, such as a logger, are not the job's. Call it
// before the job starts.
void leave_out_present_descendants();

// The live descendants of `ancestor`, largest first, without cutriage's own.
std::vector<pid_t> processes_under(pid_t ancestor);

}  // namespace cutriage::supervisor
