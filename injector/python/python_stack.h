// The Python frames of this process, read with or without the GIL. Signal-safe; may change errno.
#pragma once

#include <sys/types.h>

#include "lib/recording/format/process_format.h"

namespace cutriage::injector::python {

// Adds the calling thread's Python frames to `stack`. The file's modules must be up to date.
void add_own_frames(recording::layout::Stack& stack, const recording::layout::ProcessFile& file);

// Drops the native frames outside the innermost Python frame. They are mostly the interpreter's,
// and differ enough from call to call to fill the table of sites.
void cut_at_evaluator(recording::layout::Stack& stack);

// Adds the frames of thread `crashed`, and then the innermost frames of other threads that fit.
void add_frames_at_crash(recording::layout::PythonStack& stack, pid_t crashed);

}  // namespace cutriage::injector::python
