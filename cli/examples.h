#pragma once

#include <string>
#include <string_view>

namespace cutriage::cli {

// The end of the help of a command, such as "cutriage rules show".
std::string examples_of(std::string_view command);

}  // namespace cutriage::cli
