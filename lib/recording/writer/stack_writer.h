// Writes call sites and Python frames into a process file. Lock-free and signal-safe.
#pragma once

#include <cstdint>
#include <string_view>

#include "lib/recording/format/stack_format.h"

namespace cutriage::recording {

// The id of the call site with this stack, or 0 if there is no room. Two threads that add one stack
// at once may get two ids. It does not keep which call of the evaluator runs each Python frame.
std::uint32_t add_site(layout::SiteTable& table, const layout::Stack& stack);

// False if there is no room. Some room is reserved for code outside installed packages, so try the
// next frame anyway.
bool add_python_frame(layout::PythonStack& stack, std::string_view function, std::string_view file,
                      int line, unsigned evaluation);

// The frames that are added next are this thread's. False if there is no room.
bool begin_other_python_thread(layout::PythonStack& stack, int tid);

}  // namespace cutriage::recording
