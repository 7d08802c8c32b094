#include "lib/text/plain_text.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdint>

#include "lib/secrets/secrets.h"
#include "lib/text/strings.h"

namespace cutriage::inline text {
namespace {

// The first character and its length in bytes. A byte that is not UTF-8 counts as character -1.
std::pair<std::int32_t, std::size_t> decode(std::string_view text) {
  std::int32_t code = -1;
  const auto length =
      utf8proc_iterate(reinterpret_cast<const std::uint8_t*>(text.data()), std::ssize(text), &code);
  return {code, std::max<utf8proc_ssize_t>(length, 1)};
}

// The length of the first character, or 0 if it is not valid or not safe to show.
std::size_t safe_length(std::string_view text) {
  const auto [code, length] = decode(text);
  const bool breaks_or_reorders =
      (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  const bool is_barred_from_xml = code == 0xfffe || code == 0xffff;
  if (code < 0 || breaks_or_reorders || is_barred_from_xml) return 0;
  return utf8proc_category(code) == UTF8PROC_CATEGORY_CC ? 0 : length;
}

// How many bytes fit in `most` columns, and how many columns they take.
std::pair<std::size_t, std::size_t> measure(std::string_view text, std::size_t most) {
  std::size_t size = 0;
  std::size_t width = 0;
  while (size < text.size()) {
    const auto [code, length] = decode(text.substr(size));
    const std::size_t columns = code < 0x80 ? 1 : utf8proc_charwidth(code);
    if (width + columns > most) break;
    size += length;
    width += columns;
  }
  return {size, width};
}

}  // namespace

std::string printable(std::string_view text) {
  const std::string without_secrets = secrets::masked(std::string(text));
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

std::string_view first_bytes(std::string_view text, std::size_t most) {
  std::size_t size = 0;
  while (size < text.size()) {
    const std::size_t length = decode(text.substr(size)).second;
    if (size + length > most) break;
    size += length;
  }
  return text.substr(0, size);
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
  for (std::string_view word : split(text, ' ')) {
    const bool stays_whole = !break_paths && contains(word, "/");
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

}  // namespace cutriage::inline text
