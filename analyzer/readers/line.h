#pragma once

#include <cstdint>
#include <string_view>

namespace cutriage::analyzer {

// One line of a log, as its program printed it.
struct Line {
  std::string_view text;
  std::uint64_t number;
};

inline std::string_view trim(std::string_view text) {
  const std::size_t start = text.find_first_not_of(" \t");
  if (start == std::string_view::npos) return {};
  return text.substr(start, text.find_last_not_of(" \t") - start + 1);
}

}  // namespace cutriage::analyzer
