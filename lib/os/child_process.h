// Forked helper processes. The supervisor has a single thread, so whatever may block, crash or take
// long runs in one of these.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/os/clock.h"

namespace cutriage::os {

// Runs `body` in a child that keeps only the given descriptors. The child exits with 0, or with 1
// if `body` throws.
pid_t fork_child(const std::vector<int>& descriptors, const std::function<void()>& body);

// Those of 0, 1 and 2 that are not kept become /dev/null, so that nothing else takes their place.
void close_descriptors_except(const std::vector<int>& kept);

// The child's wait status. None if it is still running after `limit`.
std::optional<int> wait_for(pid_t child, Clock::duration limit);
// None if it had to be killed.
std::optional<int> wait_or_kill(pid_t child, Clock::duration limit);

// For a helper, and not for the supervisor, whose limits the job inherits.
void raise_memory_limits();

// Ends this process, which blocks all signals, if it is still there after so long.
void end_me_after(std::chrono::seconds limit);

// Prints "cutriage: <message>" on stderr.
void say(std::string_view message);

}  // namespace cutriage::os
