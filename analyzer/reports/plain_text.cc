#include "analyzer/reports/plain_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

namespace cutriage::analyzer {
namespace {

bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80; }

// The length of the first character, or 0 if it is not valid or not safe to show.
std::size_t safe_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
  const std::size_t length = std::countl_one(lead);
  if (length < 2 || length > 4 || text.size() < length) return 0;
  char32_t code = lead & (0x7fU >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if (!is_continuation(byte)) return 0;
    code = (code << 6U) | (static_cast<unsigned char>(byte) & 0x3fU);
  }
  constexpr std::array<char32_t, 5> lowest{0, 0, 0xa0, 0x800, 0x10000};  // 0x80-0x9f are controls
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  const bool reorders_text =
      (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return code >= lowest.at(length) && code <= 0x10ffff && !is_surrogate && !reorders_text ? length
                                                                                          : 0;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = safe_length(text);
    if (length != 0) {
      result += text.substr(0, length);
    } else if (text.front() == '\n' || text.front() == '\t' || text.front() == '\r') {
      result += ' ';
    } else {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

std::size_t width_of(std::string_view text) {
  return text.size() - std::ranges::count_if(text, is_continuation);
}

std::string shorten(std::string_view text, std::size_t width) {
  constexpr std::string_view mark = "...";
  if (width_of(text) <= width) return std::string(text);
  std::size_t end = 0;
  for (std::size_t taken = mark.size(); taken < width; ++taken) {
    ++end;
    while (is_continuation(text[end])) ++end;
  }
  return std::string(text.substr(0, end)).append(mark);
}

std::vector<std::string> wrap(std::string_view text, std::size_t width) {
  std::vector<std::string> lines(1);
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(word.size() + 1, text.size()));
    if (word.empty()) continue;
    if (!lines.back().empty() && width_of(lines.back()) + 1 + width_of(word) > width)
      lines.emplace_back();
    lines.back().append(lines.back().empty() ? "" : " ").append(word);
  }
  return lines;
}

}  // namespace cutriage::analyzer
