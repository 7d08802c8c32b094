// A process that traces one process of the job, to take its stacks when SIGKILL ends it. It needs a
// process of its own: only a tracer's exit releases a thread that never stops.
#pragma once

#include <sys/types.h>

#include <filesystem>

namespace cutriage::supervisor::tracing {

// A Follower of kill_trap.h.
void run_tracer(const std::filesystem::path& job_folder, pid_t pid, int orders);

// Tells cutriage's tracer to detach. False if the thread has no such tracer.
bool dismiss_tracer_of(pid_t pid, pid_t tid);

}  // namespace cutriage::supervisor::tracing
