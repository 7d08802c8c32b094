// The signal that a core file was written for.
#pragma once

#include <optional>

#include "lib/stacks/frame_chain.h"
#include "lib/symbols/core_file.h"

namespace cutriage::symbols {

struct CoreSignal {
  int tid = 0;
  SignalInfo info;
  stacks::Registers registers;  // of that thread, when it came
};

// Nothing for a core of a process that was running. Where a handler of a fault raised it again or
// aborted, this is that fault.
std::optional<CoreSignal> signal_of(const CoreFile& core, const stacks::AddressSpace& memory);

}  // namespace cutriage::symbols
