#pragma once

#include <cstdint>
#include <optional>

namespace cutriage::stacks {

// The memory that a stack walk reads: the process's own, or a snapshot of another's.
class Memory {
 public:
  [[nodiscard]] virtual std::optional<std::uint64_t> word_at(std::uint64_t address) const = 0;

 protected:
  ~Memory() = default;
};

}  // namespace cutriage::stacks
