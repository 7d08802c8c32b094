// Text from a job stays text: nothing in it may reach a terminal as a command.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace cutriage::inline text {

inline constexpr std::size_t page_width = 100;
inline constexpr std::size_t label_width = 13;  // of the text report's left column

// Valid UTF-8 on one line, with secrets masked. White space becomes spaces; other control
// characters, and bytes that are not UTF-8, become \xNN.
std::string printable(std::string_view text);

// A CI runner obeys a line that starts with "::", whatever its indent. This breaks such a start.
std::string inert_line(std::string line);

// At most so many bytes, and no part of a character.
std::string_view first_bytes(std::string_view text, std::size_t most);

// These take printable text, and count the columns that a terminal gives it.
std::size_t width_of(std::string_view text);
std::string shorten(std::string_view text, std::size_t width);
// Breaks at spaces, and within a longer word. A path gets a line to itself instead, so that it can
// be copied whole.
std::vector<std::string> wrap(std::string_view text, std::size_t width, bool break_paths = false);

}  // namespace cutriage::inline text
