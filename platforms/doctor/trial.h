// Runs a check in a child process, so that doctor survives a crash or a hang in it.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

namespace cutriage::doctor {

inline constexpr std::chrono::seconds longest_trial{20};

// What `body` returns, throws or writes to its descriptor. None if it hangs.
std::optional<std::string> in_child(const std::function<std::string(int output)>& body);

}  // namespace cutriage::doctor
