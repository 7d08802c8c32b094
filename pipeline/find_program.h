// Finds programs on the PATH, and the user's Python.
#pragma once

#include <string>

namespace cutriage::pipeline {

// Empty if the PATH has no such program.
std::string find_on_path(const std::string& name);

// The Python that the user named, or else the first on the PATH. Empty if there is none. Throws if
// the named program cannot be run.
std::string find_python(const std::string& named);

}  // namespace cutriage::pipeline
