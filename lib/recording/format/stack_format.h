// The stacks in a process file.
#pragma once

#include <array>
#include <cstdint>

#include "lib/recording/format/fields.h"

namespace cutriage::recording::layout {

struct PythonFrame {
  // Offsets into the texts. The path is in two parts, since many files share the first.
  std::uint16_t function;
  std::uint16_t folder;
  std::uint16_t file;
  std::uint16_t evaluation;  // which native call of the evaluator runs it; 0 is the innermost
  std::uint32_t line;
};

struct OtherPythonThread {
  std::int32_t tid;
  std::uint32_t first_frame;
};

// Small, since it is filled on the stack of whatever thread allocates.
struct PythonStack {
  std::uint32_t unread_version;  // PY_VERSION_HEX of an interpreter that cannot be read
  std::uint16_t depth;
  std::uint16_t texts_size;
  std::uint16_t other_count;
  std::uint16_t others_left_out;
  std::array<OtherPythonThread, 16> others;  // at a crash; their frames follow the thread's own
  std::array<PythonFrame, 112> frames;       // innermost first
  Text<2560> texts;                          // each ends with a NUL
};

struct Stack {
  std::uint32_t depth;
  std::uint32_t module_generation;           // which modules were loaded: see Module
  std::array<std::uint64_t, 128> addresses;  // innermost first
  PythonStack python;
};

// Call sites share their outer frames, so they are kept as a tree. An id is one more than the index
// of a node; 0 is none. A site is its innermost native node, or a pair of that and a Python node.
struct SiteNode {
  enum State : std::uint8_t {
    unused,
    being_written,
    python,         // the value is a SitePlace
    pair,           // the value is the id of the Python node
    unread_python,  // the value is its version
    first_generation
  };
  std::uint64_t value;   // of a native node, the address
  std::uint32_t caller;  // an id
  std::uint32_t state;   // of a native node, first_generation plus the module generation
};

struct SitePlace {
  static constexpr std::uint32_t text_unit = 4;
  std::uint16_t function;  // offsets into the texts, in units
  std::uint16_t file;
  std::uint32_t line;
};

struct SiteTable {
  std::uint64_t overflowed;
  std::array<SiteNode, 65536> nodes;  // a hash table
  std::uint32_t text_units_used;
  std::array<std::uint16_t, 16384> text_index;  // a hash table of offsets
  Text<std::size_t{192} * 1024> texts;          // each ends with a NUL; the one at 0 is empty
};

}  // namespace cutriage::recording::layout
