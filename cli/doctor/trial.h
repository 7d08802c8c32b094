#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

namespace cutriage::cli {

inline constexpr std::chrono::seconds longest_trial{20};

// What `body` returns, throws or writes to its descriptor, in a process that may crash or hang.
// None if it hangs.
std::optional<std::string> in_child(const std::function<std::string(int output)>& body);

}  // namespace cutriage::cli
