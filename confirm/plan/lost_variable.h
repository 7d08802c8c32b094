// A failure rules a change out only if the change reached the process that failed.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "confirm/plan/arm.h"

namespace cutriage::confirm {

// Why a variable that the arm changes may not have reached that process; empty if nothing says so.
std::string lost_variable(const Arm& arm, const analyzer::Invocation& variant,
                          const std::filesystem::path& recording, std::optional<int> failed_pid);

}  // namespace cutriage::confirm
