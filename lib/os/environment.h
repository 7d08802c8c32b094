// This process's environment variables, and the programs on its PATH.
#pragma once

#include <string>

namespace cutriage::os {

// Empty if it is not set.
std::string variable(const char* name);

// The program that `name` runs. Empty if there is none.
std::string find_program(const std::string& name);

// The Python that the user named, or else the first on the PATH. Empty if there is none. Throws if
// the named program cannot be run.
std::string find_python(const std::string& named);

}  // namespace cutriage::os
