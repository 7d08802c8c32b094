// The one variable that turns off both the supervisor and the injector.
#pragma once

#include <string_view>

namespace cutriage::recording {

inline constexpr const char* off_variable = "CUTRIAGE_OFF";

// Whoever reaches for this switch is in trouble, so any spelling but a plain no will do.
constexpr bool means_off(std::string_view value) {
  return !value.empty() && value != "0" && value != "false" && value != "no";
}

}  // namespace cutriage::recording
