// A monitor's loop runs until it is told to stop. A loop that has an end of its own may be work,
// or a wait for something outside the job. No counter tells the two apart, but the source does.
#pragma once

#include <optional>
#include <string_view>

namespace cutriage::supervisor::hang {

// Whether the innermost loop around that line of Python, counted from 1, can end by itself, end the
// program or release a lock. One that only waits for a flag, a thread or a child cannot. None if
// its function has no loop around it.
std::optional<bool> loop_has_end(std::string_view source, int line);

}  // namespace cutriage::supervisor::hang
