#include "analyzer/reports/plain_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "recording/secrets.h"

namespace cutriage::analyzer {
namespace {

bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80; }

// The first character of text that has as many bytes as that needs.
char32_t code_of(std::string_view text, std::size_t length) {
  char32_t code = static_cast<unsigned char>(text.front()) & (0x7fU >> length);
  for (const char byte : text.substr(1, length - 1))
    code = (code << 6U) | (static_cast<unsigned char>(byte) & 0x3fU);
  return code;
}

// The length of the first character, or 0 if it is not valid or not safe to show.
std::size_t safe_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
  const std::size_t length = std::countl_one(lead);
  if (length < 2 || length > 4 || text.size() < length) return 0;
  if (!std::ranges::all_of(text.substr(1, length - 1), is_continuation)) return 0;
  const char32_t code = code_of(text, length);
  constexpr std::array<char32_t, 5> lowest{0, 0, 0xa0, 0x800, 0x10000};  // 0x80-0x9f are controls
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  const bool breaks_or_reorders =
      (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  const bool is_barred_from_xml = code == 0xfffe || code == 0xffff;
  const bool is_valid = code >= lowest.at(length) && code <= 0x10ffff && !is_surrogate;
  return is_valid && !breaks_or_reorders && !is_barred_from_xml ? length : 0;
}

// East Asian scripts and emoji take two. wcwidth would depend on the locale.
std::size_t columns_of(char32_t code) {
  constexpr auto wide = std::to_array<std::pair<char32_t, char32_t>>({{0x1100, 0x115f},
                                                                      {0x2e80, 0xa4cf},
                                                                      {0xac00, 0xd7a3},
                                                                      {0xf900, 0xfaff},
                                                                      {0xfe30, 0xfe6f},
                                                                      {0xff00, 0xff60},
                                                                      {0x1f300, 0x1faff},
                                                                      {0x20000, 0x3fffd}});
  const auto holds = [&](const auto& range) { return code >= range.first && code <= range.second; };
  return std::ranges::any_of(wide, holds) ? 2 : 1;
}

// How many bytes fit in `most` columns, and how many columns they take.
std::pair<std::size_t, std::size_t> measure(std::string_view text, std::size_t most) {
  std::size_t size = 0;
  std::size_t width = 0;
  while (size < text.size()) {
    std::size_t length = 1;
    while (size + length < text.size() && is_continuation(text[size + length])) ++length;
    const std::size_t columns = length < 3 ? 1 : columns_of(code_of(text.substr(size), length));
    if (width + columns > most) break;
    size += length;
    width += columns;
  }
  return {size, width};
}

}  // namespace

std::string printable(std::string_view text) {
  const std::string without_secrets = recording::masked(std::string(text));
  std::string result;
  for (text = without_secrets; !text.empty();) {
    // CI runners obey "##[error]" and "##vso[task" anywhere in a line.
    const bool starts_command = text.starts_with("##[") || text.starts_with("##vso[");
    const std::size_t length = starts_command ? 0 : safe_length(text);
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

std::string inert_line(std::string line) {
  // Runners skip every kind of white space, and some kinds are not ASCII.
  const auto start =
      std::ranges::find_if(line, [](char each) { return each > ' ' && each <= '~'; });
  if (std::string_view(start, line.end()).starts_with("::")) *start = '.';
  return line;
}

std::size_t width_of(std::string_view text) { return measure(text, std::string::npos).second; }

std::string shorten(std::string_view text, std::size_t width) {
  constexpr std::string_view mark = "...";
  if (measure(text, width).first == text.size()) return std::string(text);
  const std::size_t room = width - std::min(width, mark.size());
  return std::string(text.substr(0, measure(text, room).first)).append(mark);
}

std::vector<std::string> wrap(std::string_view text, std::size_t width, bool break_paths) {
  width = std::max<std::size_t>(width, 2);
  std::vector<std::string> lines(1);
  while (!text.empty()) {
    std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(word.size() + 1, text.size()));
    const bool stays_whole = !break_paths && word.find('/') != std::string_view::npos;
    while (!word.empty()) {
      const std::string_view part = stays_whole ? word : word.substr(0, measure(word, width).first);
      word.remove_prefix(part.size());
      if (!lines.back().empty() && width_of(lines.back()) + 1 + width_of(part) > width)
        lines.emplace_back();
      lines.back().append(lines.back().empty() ? "" : " ").append(part);
    }
  }
  return lines;
}

}  // namespace cutriage::analyzer
