// Finds the CPython in an address space. Like all in this folder, it allocates nothing, calls
// nothing of Python's, and trusts no pointer, so it is as safe as the Memory that it is given.
#pragma once

#include <cstdint>

#include "lib/stacks/memory.h"
#include "lib/stacks/python/exports.h"
#include "lib/stacks/python/layout.h"

namespace cutriage::stacks::python {

struct Interpreter {
  // Like PY_VERSION_HEX; 0 if there is no Python. Before 3.11 the micro version is not known, and
  // all before 3.8 count as 3.7.
  std::uint32_t version = 0;
  bool is_readable = false;
  Layout layout;
  std::uint64_t runtime = 0;
  std::uint64_t code_type = 0;
  std::uint32_t tid_offset = 0;       // in glibc's struct pthread; 0 if glibc does not say
  std::uint64_t evaluator_start = 0;  // the function that runs bytecode
  std::uint64_t evaluator_end = 0;

  bool operator==(const Interpreter&) const = default;
};

// `link_map` is the program's: see first_link_map(). `memory` must include the read-only parts of
// modules, which a core file leaves out.
Interpreter find_interpreter(const Memory& memory, std::uint64_t link_map);

}  // namespace cutriage::stacks::python
