// The tensors in a framework's pool, as events and as part of a GPU's account.
#pragma once

#include "analyzer/recordings/recorded_process.h"

namespace cutriage::analyzer {

// Does nothing if the process recorded no tensors on that GPU.
void add_tensors(ProcessEvents& events, DeviceMemory& memory);

}  // namespace cutriage::analyzer
