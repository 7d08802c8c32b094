#include "lib/stacks/python/line_table.h"

#include <algorithm>
#include <array>
#include <limits>

namespace cutriage::stacks::python {
namespace {

constexpr std::uint64_t largest_table = std::uint64_t{4} << 20U;

// Gives zeros from where the table ends or cannot be read.
class Bytes {
 public:
  Bytes(const Memory& memory, const LineTable& table)
      : memory_(&memory), address_(table.address), left_(table.size) {}

  bool has_more() {
    if (at_ < filled_) return true;
    at_ = 0;
    filled_ = std::min<std::uint64_t>(left_, buffer_.size());
    if (!memory_->copy_out(address_, std::as_writable_bytes(std::span(buffer_).first(filled_)))) {
      filled_ = 0;
    }
    address_ += filled_;
    left_ -= filled_;
    return filled_ != 0;
  }
  [[nodiscard]] bool is_used_up() const { return left_ == 0; }

  std::uint8_t take() { return has_more() ? buffer_[at_++] : 0; }
  std::int64_t take_signed() {
    const std::int64_t byte = take();
    return byte < 128 ? byte : byte - 256;
  }

  // Six bits a byte, lowest first, and the sign in the lowest of all.
  std::int64_t take_varint() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 36; shift += 6) {
      const std::uint64_t byte = take();
      value |= (byte & 63U) << shift;
      if ((byte & 64U) == 0) break;
    }
    const auto size = static_cast<std::int64_t>(value >> 1U);
    return (value & 1U) != 0 ? -size : size;
  }

 private:
  const Memory* memory_;
  std::uint64_t address_;
  std::uint64_t left_;
  std::array<std::uint8_t, 128> buffer_{};
  std::size_t at_ = 0;
  std::size_t filled_ = 0;
};

// 3.8 and 3.9: pairs that step to where each line starts.
std::int64_t line_by_starts(Bytes& bytes, std::int64_t line, std::int64_t offset) {
  while (bytes.has_more()) {
    offset -= bytes.take();
    if (offset < 0) return line;
    line += bytes.take_signed();
  }
  return bytes.is_used_up() ? line : 0;
}

// 3.10: pairs of a range's length and its line.
std::int64_t line_by_ranges(Bytes& bytes, std::int64_t line, std::int64_t offset) {
  constexpr std::int64_t no_line = -128;
  while (bytes.has_more()) {
    offset -= bytes.take();
    const std::int64_t step = bytes.take_signed();
    if (step != no_line) line += step;
    if (offset < 0) return step == no_line ? 0 : line;
  }
  return 0;
}

// From 3.11 on: only the first byte of an entry has its top bit set. It holds a form and a length.
std::int64_t line_by_locations(Bytes& bytes, std::int64_t line, std::int64_t offset) {
  enum Form : std::uint8_t { one_line = 10, no_columns = 13, full = 14, no_location = 15 };
  while (bytes.has_more()) {
    const unsigned head = bytes.take();
    if (head < 128) continue;
    const unsigned form = (head >> 3U) & 15U;
    if (form == no_columns || form == full) line += bytes.take_varint();
    if (form >= one_line && form < no_columns) line += form - one_line;
    offset -= std::int64_t{2} * ((head & 7U) + 1);
    if (offset < 0) return form == no_location ? 0 : line;
  }
  return 0;
}

}  // namespace

int line_at(const Memory& memory, const LineTable& table, std::int64_t offset) {
  if (table.size > largest_table) return 0;
  Bytes bytes(memory, table);
  const auto decode = table.minor < 10    ? line_by_starts
                      : table.minor == 10 ? line_by_ranges
                                          : line_by_locations;
  const std::int64_t line = offset < 0 ? table.first_line : decode(bytes, table.first_line, offset);
  return line > 0 && line <= std::numeric_limits<int>::max() ? static_cast<int>(line) : 0;
}

}  // namespace cutriage::stacks::python
