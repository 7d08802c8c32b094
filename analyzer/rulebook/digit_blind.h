// A log repeats a few statements with other numbers and ids. With those turned to zeros, each
// statement needs to be searched only once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace cutriage::analyzer {

using SixteenBytes [[gnu::vector_size(16)]] = unsigned char;

inline SixteenBytes zero_decimal_digits(SixteenBytes bytes) {
  const SixteenBytes digit = bytes - '0';
  return bytes - (digit & reinterpret_cast<SixteenBytes>(digit < 10));
}

inline SixteenBytes zero_hex_digits(SixteenBytes bytes) {
  const SixteenBytes digit = bytes - '0';
  const SixteenBytes letter = (bytes | 0x20) - 'a';
  return bytes - (digit & reinterpret_cast<SixteenBytes>((digit < 10) | (letter < 6)));
}

// `text` with all its bytes converted. The result lies in `room`.
template <SixteenBytes (*convert)(SixteenBytes)>
std::string_view converted(std::string_view text, std::string& room) {
  constexpr std::size_t step = sizeof(SixteenBytes);
  if (room.size() < text.size() + step) room.resize(text.size() + step);
  char* const start = room.data();
  const auto convert_at = [&](std::size_t at, std::size_t size) {
    SixteenBytes bytes{};
    std::memcpy(&bytes, text.data() + at, size);
    bytes = convert(bytes);
    std::memcpy(start + at, &bytes, step);
  };
  for (std::size_t at = 0; at + step <= text.size(); at += step) convert_at(at, step);
  if (text.size() >= step) {
    convert_at(text.size() - step, step);
  } else if (!text.empty()) {
    convert_at(0, text.size());
  }
  return {start, text.size()};
}

enum class Digits : std::uint8_t { decimal, hex };

struct BlindPattern {
  // Where the original matches a text, this matches that text with zeros for its digits. Its
  // classes are spelled out, since RE2 and Vectorscan disagree on some. Its only ^ and $ are
  // anchors.
  std::string text;
  // Whether a match of the original can depend on which decimal digit stands somewhere. If not, the
  // form for decimal digits matches exactly the same texts of one line.
  bool tells_digits_apart = true;
};

BlindPattern blind_to_digits(const std::string& pattern, Digits digits);

}  // namespace cutriage::analyzer
