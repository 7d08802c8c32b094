#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cutriage::analyzer {

// The words of a command line, with quotes and backslashes as a shell takes them. Nothing is
// expanded, and a quote that is left open ends with the line.
std::vector<std::string> split_words(std::string_view line);

}  // namespace cutriage::analyzer
