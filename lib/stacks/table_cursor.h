// Reads the encodings of .eh_frame from memory that may be missing or corrupt. Signal-safe.
#pragma once

#include <cstdint>

#include "lib/stacks/memory.h"

namespace cutriage::stacks {

// After a read that failed, all reads give 0.
class TableCursor {
 public:
  TableCursor(const Memory& memory, std::uint64_t address) : memory_(&memory), address_(address) {}

  [[nodiscard]] bool ok() const { return ok_; }
  [[nodiscard]] std::uint64_t address() const { return address_; }
  void skip(std::uint64_t size) { address_ += size; }

  std::uint8_t byte() {
    const std::uint64_t aligned = address_ & ~std::uint64_t{7};
    if (ok_ && aligned != word_address_) {
      const auto word = memory_->word_at(aligned);
      ok_ = word.has_value();
      word_ = word.value_or(0);
      word_address_ = aligned;
    }
    return ok_ ? static_cast<std::uint8_t>(word_ >> (address_++ % 8 * 8)) : 0;
  }

  template <typename Number>
  Number fixed() {
    std::uint64_t value = 0;
    for (unsigned i = 0; i < sizeof(Number); ++i) value |= std::uint64_t{byte()} << (8 * i);
    return static_cast<Number>(value);
  }

  std::uint64_t unsigned_leb() { return leb(false); }
  std::int64_t signed_leb() { return static_cast<std::int64_t>(leb(true)); }

  // A pointer in one of the DW_EH_PE encodings that compilers use for code.
  std::uint64_t pointer(std::uint8_t encoding) {
    constexpr unsigned relative_to_itself = 0x10;
    const std::uint64_t base = (encoding & 0x70U) == relative_to_itself ? address_ : 0;
    switch (encoding & 0x0fU) {
      case 0x00:
      case 0x04:
      case 0x0c:
        return base + fixed<std::uint64_t>();
      case 0x03:
        return base + fixed<std::uint32_t>();
      case 0x0b:
        return base + fixed<std::int32_t>();
      default:
        ok_ = false;
        return 0;
    }
  }

 private:
  std::uint64_t leb(bool is_signed) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint8_t part = byte();
      value |= std::uint64_t{part & 0x7fU} << shift;
      if ((part & 0x80U) != 0) continue;
      const bool is_negative = is_signed && (part & 0x40U) != 0 && shift + 7 < 64;
      return is_negative ? value | (~std::uint64_t{0} << (shift + 7)) : value;
    }
    ok_ = false;
    return 0;
  }

  const Memory* memory_;
  std::uint64_t address_;
  std::uint64_t word_address_ = 1;
  std::uint64_t word_ = 0;
  bool ok_ = true;
};

}  // namespace cutriage::stacks
