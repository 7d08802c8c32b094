// Each job's folder has this file, so that the job's working tree stays clean.
#pragma once

#include <string_view>

namespace cutriage::recording {

inline constexpr std::string_view git_ignore_name = ".gitignore";
inline constexpr std::string_view git_ignore_text = "*\n";

}  // namespace cutriage::recording
