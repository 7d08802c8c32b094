// Unwinds threads from copies of their registers and stacks, after the process has been let go.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lib/stacks/architecture.h"
#include "lib/stacks/memory.h"
#include "lib/symbols/module_files.h"

namespace cutriage::symbols {

class CopiedMemory final : public stacks::Memory {
 public:
  void add(std::uint64_t address, std::string bytes);
  void add(CopiedMemory other);
  [[nodiscard]] std::optional<std::uint64_t> word_at(std::uint64_t address) const override;
  // Empty unless a piece was added at just this address.
  [[nodiscard]] std::string piece_at(std::uint64_t address) const;

 private:
  std::map<std::uint64_t, std::string> pieces_;
  std::size_t largest_ = 0;
};

struct ThreadStart {
  stacks::Registers registers;
  bool called_bad_address = false;  // the program counter points at no code
  bool is_blocked = false;          // only the program counter and the stack pointer are known
};

// For each thread: the program counter, then return addresses. Call it once for a ModuleFiles.
std::vector<std::vector<std::uint64_t>> unwind_threads(
    ModuleFiles& files, const stacks::Memory& memory, const std::vector<ThreadStart>& threads,
    const stacks::Architecture& machine = stacks::architecture);

}  // namespace cutriage::symbols
