// Text from a job stays text: nothing in it may reach a terminal as a command.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace cutriage::analyzer {

// Valid UTF-8 on one line. White space becomes spaces; other control characters, and bytes that are
// not UTF-8, become \xNN.
std::string printable(std::string_view text);

// These take printable text, and count a character as one column.
std::size_t width_of(std::string_view text);
std::string shorten(std::string_view text, std::size_t width);
// Breaks at spaces. A longer word gets a line to itself, so that a path can be copied whole.
std::vector<std::string> wrap(std::string_view text, std::size_t width);

}  // namespace cutriage::analyzer
