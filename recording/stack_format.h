// The stacks in a process file.
#pragma once

#include <array>
#include <cstdint>

namespace cutriage::recording::layout {

struct Stack {
  std::uint32_t depth;
  std::uint32_t module_generation;           // which modules were loaded: see Module
  std::array<std::uint64_t, 128> addresses;  // innermost first
};

// Call sites share their outer frames, so they are kept as a tree. A site's id is one more than the
// index of its innermost node; 0 is no site.
struct SiteNode {
  enum State : std::uint8_t { unused, being_written, first_generation };
  std::uint64_t address;
  std::uint32_t caller;  // an id
  std::uint32_t state;   // once written, first_generation plus the module generation
};

struct SiteTable {
  std::uint64_t overflowed;
  std::array<SiteNode, 32768> nodes;  // a hash table
};

}  // namespace cutriage::recording::layout
