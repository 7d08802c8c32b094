// Merges a thread's Python frames into its native stack.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lib/recording/format/frame.h"
#include "lib/recording/reader/stack_reader.h"

namespace cutriage::supervisor {

// Puts each Python frame just after the native frame of the evaluator that runs it. A frame whose
// evaluator is not in `frames`, as in a truncated stack, goes at the outer end.
void merge_python(std::vector<recording::Frame>& frames,
                  const std::vector<recording::PythonFrame>& python);

std::string unread_python_note(int pid, std::uint32_t version);

}  // namespace cutriage::supervisor
