// A process that traces one process of the job, to take its stacks on request and when SIGKILL
// ends it. It needs a process of its own: only a tracer's exit releases a thread that never stops.
#pragma once

#include <sys/types.h>

#include <filesystem>

namespace cutriage::supervisor::tracing {

enum class Order : char { snapshot, leave };

// Takes orders as bytes from `orders`, and leaves when that is closed. The children that store its
// snapshots keep the descriptor, so its peer can wait for them all. The caller must then exit.
// If somebody else sends it away, to take a snapshot, it first sends a byte.
void run_tracer(const std::filesystem::path& job_folder, pid_t pid, int orders);

// False unless a tracer of ours has that thread.
bool order_tracer_of(pid_t pid, pid_t tid, Order order);

}  // namespace cutriage::supervisor::tracing
