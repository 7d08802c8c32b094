// This process's memory and modules, for one stack walk. Each page is probed with a system call
// before it is read, so a bad pointer ends the walk and not the job. Changes errno. Signal-safe.
#pragma once

#include <array>
#include <cstdint>

#include "lib/recording/format/process_format.h"
#include "lib/stacks/frame_chain.h"

namespace cutriage::injector {

class OwnAddressSpace : public stacks::AddressSpace {
 public:
  // Without a table, modules are looked up in the loader's list, which is slow.
  OwnAddressSpace() = default;
  explicit OwnAddressSpace(const recording::layout::ModuleTable& modules) : modules_(&modules) {}

  [[nodiscard]] std::optional<std::uint64_t> word_at(std::uint64_t address) const override;
  [[nodiscard]] const stacks::Architecture& machine() const override {
    return stacks::architecture;
  }
  [[nodiscard]] stacks::CodeModule module_at(std::uint64_t address) const override;

  // Where the unwind tables say that the function at `address` starts, or 0.
  [[nodiscard]] std::uint64_t function_at(std::uint64_t address) const;

 private:
  const recording::layout::ModuleTable* modules_ = nullptr;
  mutable recording::layout::Module last_found_{};
  mutable std::array<std::uint64_t, 16> readable_pages_{};  // one more than the page's number
};

// The caller's registers, as far as a walk needs them. Walk before that caller returns.
stacks::Registers registers_of_caller();

}  // namespace cutriage::injector
