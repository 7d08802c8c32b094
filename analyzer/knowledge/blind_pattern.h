#pragma once

#include <string>

namespace cutriage::analyzer {

// If `pattern` matches a text, then the result matches that text with all its digits turned to 0.
std::string blind_to_digits(const std::string& pattern);

}  // namespace cutriage::analyzer
