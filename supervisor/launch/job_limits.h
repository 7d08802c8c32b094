// Checks that the job's resource limits leave room for cutriage, which counts against them too.
#pragma once

#include <optional>
#include <string>

namespace cutriage::supervisor {

// Each says which limit is too tight, if one is.
std::optional<std::string> lack_of_processes();
std::optional<std::string> lack_of_room_for_injector();

bool is_memory_limited();

}  // namespace cutriage::supervisor
