// The memory that the unwinder reads.
#pragma once

#include "lib/stacks/frame_chain.h"
#include "lib/symbols/module_files.h"

namespace cutriage::symbols {

// What was copied from a process, completed with the read-only parts of its modules' files.
class ProcessMemory final : public stacks::AddressSpace {
 public:
  ProcessMemory(const stacks::Architecture& machine, const stacks::Memory& copied,
                ModuleFiles& files)
      : machine_(&machine), copied_(&copied), files_(&files) {}

  [[nodiscard]] std::optional<std::uint64_t> word_at(std::uint64_t address) const override;
  [[nodiscard]] const stacks::Architecture& machine() const override { return *machine_; }
  [[nodiscard]] stacks::CodeModule module_at(std::uint64_t address) const override;

 private:
  const stacks::Architecture* machine_;
  const stacks::Memory* copied_;
  ModuleFiles* files_;
};

}  // namespace cutriage::symbols
