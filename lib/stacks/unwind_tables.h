// Finds a function's entry in the .eh_frame of a loaded module. libgcc's look-up takes a lock and
// may allocate, and neither it nor libunwind's survives bad memory. Signal-safe.
#pragma once

#include <cstdint>
#include <optional>

#include "lib/stacks/memory.h"

namespace cutriage::stacks {

struct AddressRange {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
};

// An FDE, with what it needs from its CIE.
struct UnwindEntry {
  AddressRange code;
  AddressRange shared_instructions;
  AddressRange own_instructions;
  std::uint64_t code_unit = 0;
  std::int64_t data_unit = 0;
  std::uint64_t return_column = 0;
  bool is_signal_return = false;
};

// `index` is the address of .eh_frame_hdr, or 0.
std::optional<UnwindEntry> find_unwind_entry(const Memory& memory, std::uint64_t index,
                                             std::uint64_t address);

}  // namespace cutriage::stacks
