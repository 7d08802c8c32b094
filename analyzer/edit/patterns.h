// Patterns from rule files, tried on the words of a command. An empty pattern matches nothing.
#pragma once

#include <string>
#include <string_view>

namespace re2 {
class RE2;
}

namespace cutriage::analyzer {

// Compiled once for each thread.
const re2::RE2& compiled_pattern(const std::string& pattern);

bool is_found(const std::string& pattern, std::string_view text);
bool is_whole_match(const std::string& pattern, const std::string& word);

}  // namespace cutriage::analyzer
