// Copies the stacks of a process that runs on meanwhile, and cannot tell.
#pragma once

#include <sys/types.h>

#include <vector>

#include "lib/os/clock.h"
#include "supervisor/crash/snapshot.h"
#include "supervisor/tracing/program_image.h"

namespace cutriage::supervisor {

struct ReadPlan {
  std::vector<pid_t> threads;  // all unless given
  // For a running thread to block, or to be sampled. Else it has only its Python frames.
  os::Clock::duration patience = std::chrono::milliseconds(250);
  // Such a thread is stopped instead, as StoppedProcess does it.
  bool may_stop = false;
};

// The threads are read one after another, and Python's frames after them.
Snapshot read_live_process(pid_t pid, tracing::ProgramImage& image, const ReadPlan& plan);

}  // namespace cutriage::supervisor
