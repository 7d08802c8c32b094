#include "lib/text/strings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <charconv>

namespace cutriage::inline text {
namespace {

template <typename Part>
std::vector<Part> split_where(std::string_view text, const auto& is_separator) {
  std::vector<Part> parts;
  boost::algorithm::split(parts, text, is_separator);
  if (!parts.empty() && parts.back().empty()) parts.pop_back();
  return parts;
}

}  // namespace

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  return split_where<std::string_view>(text, [=](char each) { return each == separator; });
}

std::vector<std::string> split_copy(std::string_view text, std::string_view separators) {
  return split_where<std::string>(text, [=](char each) { return is_in(each, separators); });
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string replace_all(std::string text, std::string_view part, std::string_view replacement) {
  if (contains(text, part))
    boost::algorithm::replace_all(text, part, replacement);  // Boost searches slowly
  return text;
}

std::string lower_case(std::string_view text) {
  return boost::algorithm::to_lower_copy(std::string(text), std::locale::classic());
}

std::string upper_case(std::string_view text) {
  return boost::algorithm::to_upper_copy(std::string(text), std::locale::classic());
}

std::string base_name(std::string_view path) {
  return std::string(path.substr(path.find_last_of("/\\") + 1));
}

std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural) {
  if (count != 1 && !plural.empty()) return fmt::format("{} {}", count, plural);
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::optional<std::uint64_t> leading_number(std::string_view text, int base) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  std::uint64_t number = 0;
  const auto result = std::from_chars(text.data(), text.data() + text.size(), number, base);
  return result.ec == std::errc() ? std::optional(number) : std::nullopt;
}

std::optional<std::uint64_t> whole_number(std::string_view text) {
  const bool is_digits = text.find_first_not_of("0123456789") == std::string_view::npos;
  return is_digits ? leading_number(text) : std::nullopt;
}

}  // namespace cutriage::inline text
