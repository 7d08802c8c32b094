// This process's environment variables.
#pragma once

#include <cstdlib>
#include <string>

namespace cutriage::os {

// Empty if it is not set.
inline std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace cutriage::os
