// Reports a crash under a bare preload, where there is no supervisor to do it.
#pragma once

#include "lib/recording/format/process_format.h"

namespace cutriage::injector::crash {

// Runs the `cutriage` beside this library to print the report on stderr, or else prints the stack
// as module+offset. Signal-safe; call it with signals blocked, on a large stack.
void print_bare_report(const recording::layout::ProcessFile& file);

}  // namespace cutriage::injector::crash
