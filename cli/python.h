#pragma once

#include <string>

namespace cutriage::cli {

// Empty if the PATH has no such program.
std::string find_on_path(const std::string& name);

// The one that the user named, or else that of the current environment. Empty if there is none.
// Throws if the named one cannot be run.
std::string find_python(const std::string& named);

}  // namespace cutriage::cli
