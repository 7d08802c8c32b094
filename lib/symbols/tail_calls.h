// A function that ends with a call may jump instead, and is then missing from the stack. So the
// stack of one bug, and its signature, would depend on how the program was optimized.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <utility>
#include <vector>

struct Dwfl_Module;

namespace cutriage::symbols {

class ModuleFiles;

class TailCalls {
 public:
  TailCalls();
  TailCalls(const TailCalls&) = delete;
  TailCalls& operator=(const TailCalls&) = delete;
  ~TailCalls();

  // Adds, near the top of a stack, the return addresses that such jumps would have left as calls.
  // It does so only where DWARF shows one way from a caller to the frame above it, through
  // functions of the caller's source file.
  void restore(ModuleFiles& files, std::vector<std::uint64_t>& addresses, bool starts_at_pc);

 private:
  class Unit;
  Unit* unit_at(Dwfl_Module* module, std::uint64_t address);

  std::map<std::pair<Dwfl_Module*, std::uint64_t>, std::unique_ptr<Unit>> units_;
};

}  // namespace cutriage::symbols
