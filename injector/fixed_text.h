// Builds and parses text without allocating. Signal-safe.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace cutriage::injector {

struct Hex {
  std::uint64_t value;
};

// A NUL-terminated text. What does not fit is cut.
template <std::size_t Capacity>
class FixedText {
 public:
  FixedText& operator<<(std::string_view text) {
    const std::size_t size = std::min(text.size(), Capacity - 1 - size_);
    std::copy_n(text.data(), size, &chars_[size_]);
    size_ += size;
    chars_[size_] = '\0';
    return *this;
  }
  FixedText& operator<<(std::uint64_t number) { return append_digits(number, 10); }
  FixedText& operator<<(Hex number) { return append_digits(number.value, 16); }

  FixedText& clear() {
    chars_[size_ = 0] = '\0';
    return *this;
  }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] const char* c_str() const { return chars_.data(); }
  [[nodiscard]] std::string_view view() const { return {chars_.data(), size_}; }

 private:
  FixedText& append_digits(std::uint64_t number, int base) {
    std::array<char, 20> digits{};
    const char* end = std::to_chars(digits.begin(), digits.end(), number, base).ptr;
    return *this << std::string_view(digits.data(),
                                     std::min<std::size_t>(end - digits.data(), digits.size()));
  }

  std::size_t size_ = 0;  // first, so that a short text touches one page
  std::array<char, Capacity> chars_{};
};

using Path = FixedText<4096>;

// Returns the text before the first `separator`, and removes both from `text`.
inline std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view head(text.data(), std::min(text.find(separator), text.size()));
  text.remove_prefix(std::min(head.size() + 1, text.size()));
  return head;
}

inline std::uint64_t parse_number(std::string_view digits) {
  std::uint64_t number = 0;
  for (const char digit : digits) number = (number * 10) + (digit - '0');
  return number;
}

}  // namespace cutriage::injector
