// The one variable that turns off both the supervisor and the injector.
#pragma once

#include <algorithm>
#include <string_view>

namespace cutriage::recording {

inline constexpr const char* off_variable = "CUTRIAGE_OFF";

// A user who sets this is in trouble, so any value but empty, 0, false or no turns cutriage off.
constexpr bool means_off(std::string_view value) {
  const auto is = [&](std::string_view word) {
    return std::ranges::equal(value, word, {}, [](char letter) {
      return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
    });
  };
  return !value.empty() && !is("0") && !is("false") && !is("no");
}

}  // namespace cutriage::recording
