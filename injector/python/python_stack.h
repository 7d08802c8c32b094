// The Python frames of this process, read with or without the GIL. Signal-safe; may change errno.
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include <string_view>

#include "lib/recording/format/process_format.h"
#include "lib/stacks/python/interpreter.h"

namespace cutriage::injector::python {

// Adds a thread's Python frames to `stack`. The file's modules must be up to date.
void add_own_frames(recording::layout::Stack& stack, const recording::layout::ProcessFile& file,
                    pthread_t thread = pthread_self());

// As add_own_frames() last found it.
const stacks::python::Interpreter& known_interpreter();

// The code object of the calling thread's innermost frame of that name, or 0.
std::uint64_t find_own_code(std::string_view function);

// Drops the native frames outside the innermost Python frame. They are mostly the interpreter's,
// and differ enough from call to call to fill the table of sites.
void cut_at_evaluator(recording::layout::Stack& stack);

// Adds the frames of thread `crashed`, and then the innermost frames of other threads that fit.
void add_frames_at_crash(recording::layout::PythonStack& stack, pid_t crashed);

}  // namespace cutriage::injector::python
