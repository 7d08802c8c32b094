// C++ symbol names as people write them.
#pragma once

#include <string>

namespace cutriage::symbols {

// Both give back what they cannot demangle.
std::string demangle_symbol(const std::string& symbol);
std::string demangle_type(const std::string& type);

}  // namespace cutriage::symbols
