// What a module's unwind tables say about one instruction, reduced to what finds the caller: small
// enough to cache. Signal-safe.
#pragma once

#include <cstdint>

#include "lib/stacks/architecture.h"

namespace cutriage::stacks {

struct FrameRule {
  enum Kind : std::uint8_t {
    no_tables,
    plain,
    outermost,
    signal_return,  // the code that a signal handler returns to
    intricate,      // needs DWARF expressions that are not read here
  };
  Kind kind = no_tables;
  // The rest is for `plain`. The caller's stack pointer is cfa_register plus cfa_offset.
  bool is_realigned = false;  // it is saved at that sum; the frame register starts a chain
  std::uint8_t cfa_register = 0;
  std::uint8_t return_register = 0;  // holds the return address, unless that has been saved
  std::int32_t cfa_offset = 0;
  std::int32_t return_offset = 0;  // where it is saved, from the caller's stack pointer; else 0
  std::int32_t frame_offset = 0;   // the same for the register that starts the frame chain
};

// `index` is the address of the .eh_frame_hdr of the module that holds `address`, or 0.
FrameRule find_frame_rule(const Architecture& machine, const Memory& memory, std::uint64_t index,
                          std::uint64_t address);

}  // namespace cutriage::stacks
