#pragma once

#include <ucontext.h>

#include <array>
#include <csignal>
#include <cstdint>

#include "stacks/memory.h"

namespace cutriage::injector::python {

// The process's own memory, for one short walk by pointers that may be bad. Signal-safe; may change
// errno.
class OwnMemory final : public stacks::Memory {
 public:
  OwnMemory();

  [[nodiscard]] std::optional<std::uint64_t> word_at(std::uint64_t address) const override;
  [[nodiscard]] bool copy_out(std::uint64_t address, std::span<std::byte> bytes) const override;

 private:
  bool survives_faults_;  // else the kernel does each copy, which is slower
  mutable std::array<std::uint64_t, 64> readable_pages_{};  // asking the kernel is the slow part
};

// For the signal handler. Another thread can unmap a page after it was found readable, as Python
// does to a daemon thread's frames at exit. If this is such a fault, the read fails instead, and
// this does not return.
void abandon_read_if_at_fault(const siginfo_t& info, const ucontext_t& context);

}  // namespace cutriage::injector::python
