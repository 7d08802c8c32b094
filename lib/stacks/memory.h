// The memory that a stack walk reads: the process's own, or a snapshot of another's.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>

namespace cutriage::stacks {

class Memory {
 public:
  [[nodiscard]] virtual std::optional<std::uint64_t> word_at(std::uint64_t address) const = 0;

  // False unless all of `bytes` could be filled. Override it where words are slow to come by.
  [[nodiscard]] virtual bool copy_out(std::uint64_t address, std::span<std::byte> bytes) const {
    while (!bytes.empty()) {
      const std::size_t skipped = address % sizeof(std::uint64_t);
      const std::optional<std::uint64_t> word = word_at(address - skipped);
      if (!word) return false;
      const std::uint64_t wanted = *word >> (8 * skipped);
      const std::size_t size = std::min(bytes.size(), sizeof(wanted) - skipped);
      std::memcpy(bytes.data(), &wanted, size);
      bytes = bytes.subspan(size);
      address += size;
    }
    return true;
  }

  template <typename T>
  [[nodiscard]] std::optional<T> value_at(std::uint64_t address) const {
    T value{};
    if (!copy_out(address, std::as_writable_bytes(std::span(&value, 1)))) return std::nullopt;
    return value;
  }

 protected:
  ~Memory() = default;
};

}  // namespace cutriage::stacks
