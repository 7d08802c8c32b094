// The allow-list of environment variables. Signal-safe.
#pragma once

#include <string_view>

namespace cutriage::recording {

// Whether a NAME=value entry may be stored: only if it bears on a diagnosis, and is no secret.
bool may_record(std::string_view variable);

}  // namespace cutriage::recording
