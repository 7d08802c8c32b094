// Reads the C++ exception that made a thread abort.
#pragma once

#include "lib/recording/format/process_format.h"

namespace cutriage::injector::crash {

// Stores the type and the text of the C++ exception that this thread is handling, if any. An
// uncaught exception counts as handled by std::terminate. Run it guarded.
void store_current_exception(const recording::layout::ModuleTable& modules,
                             recording::layout::Crash& crash);

}  // namespace cutriage::injector::crash
