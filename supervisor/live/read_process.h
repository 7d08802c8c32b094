// Copies the stacks of a live process without stopping or signalling it.
#pragma once

#include <sys/types.h>

#include <vector>

#include "lib/os/clock.h"
#include "supervisor/crash/snapshot.h"
#include "supervisor/tracing/program_image.h"

namespace cutriage::supervisor {

struct ReadPlan {
  std::vector<pid_t> threads;  // all unless given
  // How long a running thread gets to block or be sampled. After that it has only Python frames.
  os::Clock::duration patience = std::chrono::milliseconds(250);
  // Stops such a thread with ptrace instead, and reads it.
  bool may_stop = false;
};

// The threads are read one after another, and Python's frames after them.
Snapshot read_live_process(pid_t pid, tracing::ProgramImage& image, const ReadPlan& plan);

}  // namespace cutriage::supervisor
