// Takes snapshots of the stacks of live processes, and names their frames.
#pragma once

#include <sys/types.h>

#include <functional>
#include <vector>

#include "lib/os/clock.h"
#include "lib/recording/store/job_snapshots.h"
#include "supervisor/live/read_process.h"

namespace cutriage::supervisor {

inline constexpr std::string_view unread_threads_note =
    "Some threads have no native frames, since they could not be read without stopping them. "
    "cutriage dump --stop does that, and cutriage doctor says why it is needed.";

struct SnapshotPlan {
  int rounds = 1;
  os::Clock::duration pause{};
  ReadPlan reading;  // may list threads only if there is a single process
  std::size_t most_processes = 512;
  std::function<void()> on_copied;  // called once no process will be read again
};

// Native frames get no names. A process that ends meanwhile is left out.
recording::JobSnapshots take_unnamed_snapshots(const std::vector<pid_t>& processes,
                                               const SnapshotPlan& plan);

// Names the native frames in child processes, several at a time.
void name_snapshots(recording::JobSnapshots& snapshots);

inline recording::JobSnapshots take_snapshots(const std::vector<pid_t>& processes,
                                              const SnapshotPlan& plan) {
  recording::JobSnapshots snapshots = take_unnamed_snapshots(processes, plan);
  name_snapshots(snapshots);
  return snapshots;
}

}  // namespace cutriage::supervisor
