// A failure rules a change out only if the change reached the process that failed.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "experiments/arm.h"

namespace cutriage::experiments {

// How a variable that the arm changes did not reach it, or may not have; empty if nothing says so.
std::string lost_variable(const Arm& arm, const analyzer::Invocation& variant,
                          const std::filesystem::path& recording, std::optional<int> failed_pid);

}  // namespace cutriage::experiments
