// Splitting, joining and searching strings. The namespace is inline, so all of cutriage calls these
// without a prefix.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cutriage::inline text {

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline bool is_in(char character, std::string_view set) { return contains(set, {&character, 1}); }
bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices);

// Without spaces and tabs at either end.
inline std::string_view trim(std::string_view text) {
  const std::size_t start = text.find_first_not_of(" \t");
  if (start == std::string_view::npos) return {};
  return text.substr(start, text.find_last_not_of(" \t") - start + 1);
}

// A separator at the very end adds no empty part, so empty text has no parts.
std::vector<std::string_view> split(std::string_view text, char separator);
// The same, at any of the separators, and into strings of their own.
std::vector<std::string> split_copy(std::string_view text, std::string_view separators);

std::string join(std::span<const std::string> parts, std::string_view separator = " ");
std::string replace_all(std::string text, std::string_view part, std::string_view replacement);
// These change ASCII letters only.
std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);

// What follows the last slash or backslash.
std::string base_name(std::string_view path);

// "1 job", "2 jobs". Give `plural` where it is not the noun plus "s".
std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural = {});

// None unless the text starts with a number, after any spaces and tabs.
std::optional<std::uint64_t> leading_number(std::string_view text, int base = 10);
// None unless the whole text is decimal digits.
std::optional<std::uint64_t> whole_number(std::string_view text);

}  // namespace cutriage::inline text
