#pragma once

#include <cstdint>
#include <string_view>

namespace cutriage::analyzer {

// Text on its way to becoming a Line, with its number in the file.
struct RawLine {
  std::string_view text;
  std::uint64_t number;
};

// One line of a log, as its program printed it.
struct Line {
  std::string_view text;    // without any prefix
  std::string_view logged;  // with the prefix of the program's own logger
  std::uint64_t number;
  std::uint64_t index;  // among the lines of the same process
};

// The same for lines that differ only in their numbers and spacing, as those of one statement do.
std::uint64_t shape_of(std::string_view text);

}  // namespace cutriage::analyzer
