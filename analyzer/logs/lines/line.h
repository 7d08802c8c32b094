// A line of a log, before and after its prefixes are taken off.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace cutriage::analyzer {

// The most bytes of a line that an event or an excerpt keeps.
inline constexpr std::size_t longest_quote = 2000;

// What is kept of "cursor up" at the end of a line. tqdm ends each bar but the outermost with it.
inline constexpr std::string_view nested_bar_mark = "[A";

// A line with all its prefixes, and its number in the file.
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
  bool shows_progress = false;
};

// A hash of the letters alone, so the lines of one print statement have the same shape.
inline std::uint64_t shape_of(std::string_view text) {
  std::uint64_t hash = 0;
  for (const char character : text) {
    if ((character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z')) {
      hash = (hash * 1099511628211U) + character;
    }
  }
  return hash;
}

}  // namespace cutriage::analyzer
