// Where one build of CPython keeps what the walker reads. The offsets are those of 64-bit Linux,
// and none depends on the architecture. Each member is named for its struct and field there.
#pragma once

#include <cstdint>
#include <optional>

#include "lib/stacks/memory.h"

namespace cutriage::stacks::python {

// The newest Python 3 whose frames can be read.
inline constexpr int newest_minor = 15;

// From 3.12 on, a frame of this owner or a later one has no code. Each call of the evaluator starts
// with such a frame, and from 3.15 on so does each thread.
inline constexpr std::uint8_t owned_by_evaluator = 3;

// From 3.14 on, a frame's pointers to objects have flags in these.
inline constexpr std::uint64_t tag_bits = 3;

struct Layout {
  using Offset = std::uint32_t;

  int minor = 0;  // of the version
  bool free_threaded = false;

  Offset runtime_interpreters = 0;
  Offset interpreter_next = 0;
  Offset interpreter_threads = 0;
  Offset interpreter_gil = 0;  // 3.12 only, where it is a pointer
  // From _PyRuntime before 3.12, from that pointer in 3.12, and from the interpreter after it.
  Offset gil_holder = 0;
  Offset gil_locked = 0;

  Offset thread_next = 8;
  Offset thread_id = 0;
  Offset thread_frame = 0;  // in 3.11 and 3.12 it leads to a _PyCFrame first
  Offset cframe_frame = 0;

  Offset frame_previous = 0;
  Offset frame_code = 0;
  Offset frame_instruction = 0;  // an index before 3.11, and then a pointer
  Offset frame_entry = 0;        // is_entry in 3.11, and then the owner
  Offset frame_locals = 0;
  Offset frame_tlbc_index = 0;  // this and code_tlbc where each thread has its own bytecode

  Offset code_file = 0;
  Offset code_name = 0;
  Offset code_lines = 0;
  Offset code_first_line = 0;
  Offset code_instructions = 0;
  Offset code_tlbc = 0;

  Offset object_type = 8;
  Offset tuple_items = 24;
  Offset bytes_size = 16;
  Offset bytes_data = 32;
  Offset string_length = 16;
  Offset string_state = 32;
  Offset string_ascii_data = 48;

  bool operator==(const Layout&) const = default;
};

// `version` is like PY_VERSION_HEX, and `runtime` is the address of _PyRuntime. None for a version
// that is not known, and for a pre-release, whose structs may be unlike the release's.
std::optional<Layout> layout_of(const Memory& memory, std::uint32_t version, std::uint64_t runtime);

}  // namespace cutriage::stacks::python
