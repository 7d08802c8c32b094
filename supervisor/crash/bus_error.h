// Which file a SIGBUS was in. Only that tells a full /dev/shm from a data set that was rewritten.
#pragma once

#include <sys/types.h>

#include <string>

#include "lib/recording/reader/process_reader.h"

namespace cutriage::supervisor {

// As /proc/PID/maps names it. Empty unless the first crash is a SIGBUS in a mapping. The file
// itself is not touched, since its file system may be what failed.
std::string bus_error_file(pid_t pid, const recording::Process& process);

}  // namespace cutriage::supervisor
