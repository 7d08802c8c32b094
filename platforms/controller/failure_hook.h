// The command of --on-failure.
#pragma once

#include <chrono>
#include <string>

namespace cutriage::controller {

inline constexpr std::chrono::seconds longest_hook(30);

// Runs `command` in a shell, with `summary` on its stdin and its output on our stderr. If it fails,
// one line says so. Only Ctrl-C or the time limit cuts it short.
void run_failure_hook(const std::string& command, const std::string& summary);

}  // namespace cutriage::controller
