#pragma once

#include <array>
#include <cstdint>

#include "lib/recording/format/process_format.h"
#include "lib/stacks/frame_chain.h"

namespace cutriage::injector {

// This process, for the length of one walk. It asks the kernel about each page before it reads
// there, so a bad pointer ends the walk and not the job. Changes errno. Signal-safe.
class OwnAddressSpace : public stacks::AddressSpace {
 public:
  // This one asks the loader's list about modules, which is slow.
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

// Those that a walk needs, of the caller of this function. Walk before that caller returns.
stacks::Registers registers_of_caller();

}  // namespace cutriage::injector
