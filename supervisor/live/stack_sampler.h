// Keeps a fresh snapshot of a process that may be about to be killed, without stopping it.
#pragma once

#include <sys/types.h>

#include <filesystem>

namespace cutriage::supervisor {

// A Follower of kill_trap.h. It stores its last snapshot when the process has ended.
void run_stack_sampler(const std::filesystem::path& job_folder, pid_t pid, int orders);

}  // namespace cutriage::supervisor
