// Decodes a code object's table of line numbers, in the format of each Python version.
#pragma once

#include <cstdint>

#include "lib/stacks/memory.h"

namespace cutriage::stacks::python {

struct LineTable {
  int minor;  // of the version, which decides the encoding
  std::uint64_t address;
  std::uint64_t size;
  int first_line;
};

// The line of the instruction that is `offset` bytes into the bytecode; 0 if it has none. A frame
// that has not started has a negative offset.
int line_at(const Memory& memory, const LineTable& table, std::int64_t offset);

}  // namespace cutriage::stacks::python
