#pragma once

#include <string>
#include <string_view>

namespace cutriage::analyzer {

// Of numbers, and of ids such as hashes and UUIDs.
inline constexpr std::string_view hex_digits = "0123456789abcdef";

// If `pattern` matches a text, then the result matches that text with all those digits turned to 0.
std::string blind_to_digits(const std::string& pattern);

}  // namespace cutriage::analyzer
