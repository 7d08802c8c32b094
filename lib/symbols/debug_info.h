// Source positions and inlined calls, from DWARF.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

struct Dwfl_Module;

namespace cutriage::symbols {

// What is not known is empty or 0.
struct SourceFrame {
  std::string function;
  std::string file;
  int line = 0;
};

// For each address, the functions that it is in: those inlined, innermost first, and then the one
// that they were inlined into.
using SourceFrames = std::map<std::uint64_t, std::vector<SourceFrame>>;

// Fills in the addresses in `frames` that the module's DWARF covers.
void describe_from_dwarf(Dwfl_Module* module, SourceFrames& frames);

}  // namespace cutriage::symbols
